"""Where the networks run: on the CPU, or on a GPU through ONNX Runtime's CUDA build."""

import contextlib
import io
import re
from importlib.util import find_spec
from typing import Any

from panokit.errors import PanokitError

CUDA = "CUDAExecutionProvider"
INT8_PRODUCT = "DynamicQuantizeMatMul"
_INSTALL = "pip uninstall -y onnxruntime && pip install onnx 'onnxruntime-gpu[cuda,cudnn]'"
# A graph that passes its input on, in the text form of ONNX.
_PROBE = '<ir_version: 9, opset_import: ["": 20]> probe (float[1] x) => (float[1] y) { y = Identity(x) }'

_device = "cpu"


def use_device(device: str) -> None:
    """Run the networks of this process on "cpu", "cuda" or "cuda:N" from now on.

    Decoding, lines and resampling stay on the CPU.
    """
    global _device
    check_device_name(device)
    if device != "cpu":
        _check_gpu(device)
    _device = device


def current_device() -> str:
    return _device


def check_device_name(device: str) -> None:
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,3})?", str(device)):
        raise PanokitError(f"the device is cpu, cuda or cuda:N, not {device!r}")


def open_session(graph: bytes, options: Any, device: str) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the program imported it before panokit
    providers: list[Any] = ["CPUExecutionProvider"]
    if device != "cpu":
        graph = with_float_products(graph)
        # TF32 would cost the tilt its last digits, and make results differ from the CPU's.
        providers.insert(0, (CUDA, {"device_id": int(device.partition(":")[2] or 0), "use_tf32": 0}))
    return onnxruntime.InferenceSession(graph, options, providers, enable_fallback=0)


def with_float_products(graph: bytes) -> bytes:
    """The graph without its int8 products, which CUDA has no kernel for and would hand back to the CPU."""
    import onnx
    from onnx.helper import make_node

    model = onnx.load_from_string(graph)
    nodes = []
    for node in model.graph.node:
        if node.op_type != INT8_PRODUCT:
            nodes.append(node)
            continue
        (tokens, steps, scale, _, bias), (result,) = node.input, node.output
        floats, weights, product = (f"{result}.{part}" for part in ("steps", "weights", "product"))
        nodes += [
            make_node("Cast", [steps], [floats], to=onnx.TensorProto.FLOAT),
            make_node("Mul", [floats, scale], [weights]),
            make_node("MatMul", [tokens, weights], [product]),
            make_node("Add", [product, bias], [result]),
        ]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return model.SerializeToString()


def _check_gpu(device: str) -> None:
    import onnxruntime

    if CUDA not in onnxruntime.get_available_providers() or not find_spec("onnx"):
        raise PanokitError(f"{device} needs an NVIDIA GPU, and ONNX Runtime's CUDA build: {_INSTALL}")
    import onnx.parser

    with contextlib.redirect_stdout(io.StringIO()):  # which is for reports
        onnxruntime.preload_dlls()
    onnxruntime.set_default_logger_severity(4)
    probe = onnx.parser.parse_model(_PROBE).SerializeToString()
    # Depending on what is missing, ONNX Runtime either raises or quietly takes the CPU.
    with contextlib.suppress(Exception):
        if CUDA in open_session(probe, onnxruntime.SessionOptions(), device).get_providers():
            return
    raise PanokitError(f"{device}: no such GPU, or its driver or CUDA libraries don't load; see nvidia-smi")
