"""Networks to and from a model folder.

The weights are stored once, as float16 or int8 in safetensors files. The ONNX graphs point into those files.
A module with a `shared_as` name has a file of its own, named after its contents, so that models can share it.
"""

import json
import logging
import warnings
import zlib
from pathlib import Path
from typing import NamedTuple

import onnx
import safetensors.torch
import torch
from torch import Tensor, nn

from panokit.media import write_bytes
from panokit.models.info import ENCODER_FILE, GRAPH_FILE, PHOTO_SIZE, SHARED_NAME, WEIGHTS_FILE, ModelInfo
from panokit.nn.weights import shared_parts
from panokit.training.lowering import lower

HEADER_LENGTH_BYTES = 8
FLOAT16_MAX = torch.finfo(torch.float16).max


class _Place(NamedTuple):
    """Where a weight is stored, in the words of ONNX."""

    location: str
    offset: int
    length: int


class _Method(nn.Module):
    def __init__(self, network: nn.Module, name: str) -> None:
        super().__init__()
        self.network, self.name = network, name

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return getattr(self.network, self.name)(*inputs)


class _WeightsAsInputs(nn.Module):
    """Keeps the exporter from folding the weights into the graph."""

    def __init__(self, method: _Method, names: list[str]) -> None:
        super().__init__()
        self.call = lambda weights, inputs: torch.func.functional_call(
            method, {f"network.{name}": w for name, w in zip(names, weights, strict=True)}, tuple(inputs)
        )

    def forward(self, inputs: list[Tensor], weights: list[Tensor]) -> tuple[Tensor, ...]:
        return self.call([w.float() if w.is_floating_point() else w for w in weights], inputs)


def example_inputs(info: ModelInfo) -> dict[str, Tensor]:
    code = {"code": torch.zeros(1, info.code_size)} if info.code_size else {}
    return {"picture": torch.rand(1, 3, info.width // 2, info.width)} | code


def export_network(
    network: nn.Module, inputs: dict[str, Tensor], output_names: tuple[str, ...], folder: Path
) -> tuple[str, ...]:
    """Write the network, with its `encode` method if it has one. Returns the names of the shared files."""
    network = network.cpu().eval()
    weights = {
        name: (value.clamp(-FLOAT16_MAX, FLOAT16_MAX).half() if value.is_floating_point() else value)
        for name, value in network.state_dict().items()
        if value.dtype != torch.int64  # BatchNorm's count of steps
    }
    weights = {name: value.contiguous() for name, value in weights.items()}
    places: dict[str, _Place] = {}
    unstored = dict(weights)
    for prefix, part in shared_parts(network):
        own = {
            name.removeprefix(prefix): unstored.pop(name)
            for name in weights
            if name.startswith(prefix) and name in unstored
        }
        stored = safetensors.torch.save(own)
        file = f"{part}-{zlib.crc32(stored):08x}.safetensors" if part else WEIGHTS_FILE
        write_bytes(folder / file, stored)
        places |= {prefix + name: place for name, place in _places(stored, file).items()}

    graphs = {GRAPH_FILE: ("forward", inputs, output_names)}
    if hasattr(network, "encode"):
        graphs[ENCODER_FILE] = ("encode", {"picture": torch.rand(1, 3, PHOTO_SIZE, PHOTO_SIZE)}, ("code",))
    for file, (method, arguments, results) in graphs.items():
        model = _traced(_Method(network, method), arguments, results, weights)
        lower(model)
        _point_at_weights(model.graph, places)
        _forget_origins(model.graph)
        write_bytes(folder / file, model.SerializeToString())
    shared = {place.location for place in places.values()} - {WEIGHTS_FILE}
    for name in {path.name for path in folder.iterdir()} - {*shared, *graphs}:
        if SHARED_NAME.fullmatch(name) or name == ENCODER_FILE:  # an earlier run's
            (folder / name).unlink()
    return tuple(sorted(shared))


def _places(stored: bytes, file: str) -> dict[str, _Place]:
    start = HEADER_LENGTH_BYTES + int.from_bytes(stored[:HEADER_LENGTH_BYTES], "little")
    spans = {
        name: item["data_offsets"] for name, item in json.loads(stored[HEADER_LENGTH_BYTES:start]).items()
    }
    return {name: _Place(file, start + first, last - first) for name, (first, last) in spans.items()}


def _traced(
    method: _Method, inputs: dict[str, Tensor], output_names: tuple[str, ...], weights: dict[str, Tensor]
) -> onnx.ModelProto:
    for exporter in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(exporter).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            _WeightsAsInputs(method, list(weights)).eval(),
            (list(inputs.values()), list(weights.values())),
            input_names=[*inputs, *weights],
            output_names=output_names,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    return program.model_proto


def _point_at_weights(graph: onnx.GraphProto, places: dict[str, _Place]) -> None:
    for value in [value for value in graph.input if value.name in places]:
        graph.input.remove(value)
        kind = value.type.tensor_type
        tensor = graph.initializer.add(name=value.name, dims=[axis.dim_value for axis in kind.shape.dim])
        tensor.data_type, tensor.data_location = kind.elem_type, onnx.TensorProto.EXTERNAL
        for key, place in places[value.name]._asdict().items():
            tensor.external_data.add(key=key, value=str(place))


def _forget_origins(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, with the paths of the computer that ran it."""
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
