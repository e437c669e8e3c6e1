"""Rewrites an exported graph's slowest operations as others that give the same result.

ONNX Runtime pools, resizes and reduces channels pixel by pixel. Products with small matrices, and sums of
whole planes, are up to ten times as fast.
"""

import math
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from panokit.nn.layers import UPSAMPLE_OPERATION

BLOCK = 64  # columns of the larger picture that one product covers
BLOCK_ROWS = 4
MARGIN = 8  # columns are copied this many at a time
FEW_CHANNELS = 4


def lower(model: onnx.ModelProto) -> None:
    """The graph must still have the shapes of its values."""
    graph, writer = model.graph, _Writer(model.graph)
    for node in graph.node:
        if writer.rewritten(node):
            writer.nodes[-1].output[:] = node.output
        else:
            writer.nodes.append(node)
    del graph.node[:]
    graph.node.extend(writer.nodes)
    for opset in [opset for opset in model.opset_import if UPSAMPLE_OPERATION.startswith(f"{opset.domain}:")]:
        model.opset_import.remove(opset)


class _Writer:
    """Each rewrite adds its nodes and returns the name of their result, or None where it doesn't apply."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self.graph, self.nodes = graph, list[onnx.NodeProto]()
        self.constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.shapes = {
            value.name: tuple(axis.dim_value for axis in value.type.tensor_type.shape.dim)
            for value in (*graph.input, *graph.value_info, *graph.output)
        }

    def rewritten(self, node: onnx.NodeProto) -> str | None:
        rewrites: dict[str, Callable[..., str | None]] = {
            UPSAMPLE_OPERATION.partition("::")[2]: self.enlarged,
            "AveragePool": self.pooled,
            "Pow": self.squared,
            **dict.fromkeys(("ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin"), self.reduced),
        }
        if node.op_type not in rewrites or node.input[0] not in self.shapes:
            return None
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        return rewrites[node.op_type](node, self.shapes[node.input[0]], attributes)

    def enlarged(self, node: onnx.NodeProto, shape: tuple[int, ...], attributes: dict[str, Any]) -> str:
        (height, width), factor = shape[-2:], attributes["factor"]
        block, rows = _block(width, factor), math.gcd(height, BLOCK_ROWS)
        margin = math.gcd(block, MARGIN)
        runs = _with_neighbours(width // margin, block // margin) % (width // margin)
        maps = self.add("Gather", self.shaped(node.input[0], -1, width // margin, margin), runs, axis=1)
        maps = self.add("MatMul", self.shaped(maps, -1, block + 2 * margin), _shares(block, margin, factor))
        runs = _with_neighbours(height, rows).clip(0, height - 1)
        maps = self.add("Gather", self.shaped(maps, -1, height, factor * width), runs, axis=1)
        maps = self.add("MatMul", _shares(rows, 1, factor).T, maps)
        return self.shaped(maps, *self.shapes[node.output[0]])

    def pooled(self, node: onnx.NodeProto, shape: tuple[int, ...], attributes: dict[str, Any]) -> str | None:
        kernel, strides, pads = (attributes.get(name, []) for name in ("kernel_shape", "strides", "pads"))
        if (kernel, strides, pads, attributes["count_include_pad"]) == ([3, 3], [1, 1], [1, 0, 1, 0], 0):
            return self.box_blurred(node.input[0], shape)
        if len(shape) != 4 or kernel != strides or any(pads) or shape[2] % kernel[0] or shape[3] % kernel[1]:
            return None
        (rows, cols), block = kernel, _block(shape[3] // kernel[1], kernel[1])
        maps = self.shaped(node.input[0], -1, rows, shape[3])
        maps = self.add("MatMul", np.full((1, rows), 1 / rows / cols), maps)
        maps = self.add("MatMul", self.shaped(maps, -1, block * cols), np.eye(block).repeat(cols, 0))
        return self.shaped(maps, *self.shapes[node.output[0]])

    def box_blurred(self, maps: str, shape: tuple[int, ...]) -> str:
        maps = self.add("Pad", maps, np.array([0, 0, 1, 0] * 2))
        for axis, length in ((3, shape[3] - 2), (2, shape[2])):
            shifted = [self.add("Slice", maps, *np.array([[n], [n + length], [axis]])) for n in range(3)]
            maps = self.add("Sum", *shifted)
        rows = np.arange(shape[2])[:, None]
        return self.add("Mul", maps, 1 / 3 / (1 + (rows > 0) + (rows < shape[2] - 1)))

    def squared(self, node: onnx.NodeProto, shape: tuple[int, ...], attributes: dict[str, Any]) -> str | None:
        base, exponent = node.input
        return self.add("Mul", base, base) if np.array_equal(self.constants.get(exponent, []), 2) else None

    def reduced(self, node: onnx.NodeProto, shape: tuple[int, ...], attributes: dict[str, Any]) -> str | None:
        is_by_channel = np.array_equal(self.constants.get(node.input[-1], []), [1])
        if not (is_by_channel and len(shape) == 4 and shape[1] <= FEW_CHANNELS and attributes["keepdims"]):
            return None
        planes = [f"{node.output[0]}.{channel}" for channel in range(shape[1])]
        self.nodes.append(helper.make_node("Split", node.input[:1], planes, axis=1, num_outputs=len(planes)))
        return self.add(node.op_type.removeprefix("Reduce"), *planes)

    def shaped(self, maps: str, *shape: int) -> str:
        return self.add("Reshape", maps, np.array(shape))

    def add(self, operation: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"lowered_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [result], **attributes))
        return result

    def constant(self, values: np.ndarray) -> str:
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
        name = f"constant_{zlib.crc32(values.tobytes()):08x}_{'x'.join(map(str, values.shape))}"
        if name not in self.constants:
            self.constants[name] = values
            self.graph.initializer.append(numpy_helper.from_array(values, name))
        return name


def _block(width: int, factor: int) -> int:
    """Columns of the smaller picture to a product."""
    return math.gcd(width, max(BLOCK // factor, 1))


def _with_neighbours(count: int, block: int) -> np.ndarray:
    """The indices of each block, with one more at either end."""
    return np.arange(0, count, block)[:, None] + np.arange(-1, block + 1)


def _shares(block: int, margin: int, factor: int) -> np.ndarray:
    """The bilinear weights from a block's pixels, with their margins, to the enlarged block's."""
    pixels, places = np.arange(-margin, block + margin), (np.arange(block * factor) + 0.5) / factor - 0.5
    return (1 - abs(pixels[:, None] - places)).clip(0)
