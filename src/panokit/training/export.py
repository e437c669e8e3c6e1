"""Networks to and from a model folder.

The weights are stored once, as float16 in a safetensors file. The ONNX graph points into that file.
"""

import json
import logging
import warnings
from pathlib import Path

import onnx
import safetensors.torch
import torch
from torch import Tensor, nn

from panokit.media import write_bytes
from panokit.models.info import GRAPH_FILE, WEIGHTS_FILE

HEADER_LENGTH_BYTES = 8
FLOAT16_MAX = torch.finfo(torch.float16).max


class _WeightsAsInputs(nn.Module):
    """Keeps the exporter from folding the weights into the graph."""

    def __init__(self, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.call = lambda weights, inputs: torch.func.functional_call(
            network, dict(zip(names, weights, strict=True)), tuple(inputs)
        )

    def forward(self, inputs: list[Tensor], weights: list[Tensor]) -> tuple[Tensor, ...]:
        return self.call([weight.float() for weight in weights], inputs)


def export_network(
    network: nn.Module, inputs: dict[str, Tensor], output_names: tuple[str, ...], folder: Path
) -> None:
    network = network.cpu().eval()
    weights = {
        name: value.clamp(-FLOAT16_MAX, FLOAT16_MAX).half().contiguous()
        for name, value in network.state_dict().items()
        if value.is_floating_point()
    }
    for exporter in ("torch.onnx", "onnxscript"):
        logging.getLogger(exporter).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _WeightsAsInputs(network, list(weights)).eval(),
            (list(inputs.values()), list(weights.values())),
            input_names=[*inputs, *weights],
            output_names=output_names,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model, stored = program.model_proto, safetensors.torch.save(weights)
    _point_at_weights(model.graph, stored)
    _forget_origins(model.graph)
    write_bytes(folder / WEIGHTS_FILE, stored)
    write_bytes(folder / GRAPH_FILE, model.SerializeToString())


def load_weights(network: nn.Module, folder: Path) -> None:
    network.load_state_dict(safetensors.torch.load_file(folder / WEIGHTS_FILE))


def _point_at_weights(graph: onnx.GraphProto, stored: bytes) -> None:
    start = HEADER_LENGTH_BYTES + int.from_bytes(stored[:HEADER_LENGTH_BYTES], "little")
    header = json.loads(stored[HEADER_LENGTH_BYTES:start])
    for value in [value for value in graph.input if value.name in header]:
        graph.input.remove(value)
        first, last = header[value.name]["data_offsets"]
        tensor = graph.initializer.add(name=value.name, dims=header[value.name]["shape"])
        tensor.data_type, tensor.data_location = onnx.TensorProto.FLOAT16, onnx.TensorProto.EXTERNAL
        for key, place in {"location": WEIGHTS_FILE, "offset": start + first, "length": last - first}.items():
            tensor.external_data.add(key=key, value=str(place))


def _forget_origins(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, with the paths of the computer that ran it."""
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
