"""Contenders that are called from Python. Each prepares its input, untimed, and returns the call to time."""

import math
from pathlib import Path

import cv2
import equilib
import numpy as np
import py360convert
import pytorch360convert
import torch
from timing import Call, fresh_angles, run

import panokit
from panokit import nn
from panokit.models.model import load_model
from panokit.sphere.pixels import small_copy
from panokit.sphere.projections import panorama_positions, panorama_rays
from panokit.sphere.rotations import rotation_matrix

OURS, TABLE, FFMPEG, PY360 = "panokit", "ready table", "ffmpeg v360", "py360convert"
RESTYLE = "panokit restyle"
TENSOR_PEERS = ("equilib", "pytorch360convert")

_MODES = {"nearest": "nearest", "linear": "bilinear", "cubic": "bicubic"}


def rotate(who: str, file: Path, interpolation: str) -> Call:
    pixels = np.load(file)
    if who == OURS:
        return lambda *angles: panokit.rotate(pixels, *angles, interpolation)
    if who == TABLE:
        return _ready_table(pixels, interpolation)
    if who == FFMPEG:
        return _raw_ffmpeg(pixels, file.with_name("planes.raw"), interpolation)
    batch = _batch(pixels, 1)
    return lambda *angles: _turned(who, batch, [angles], interpolation)


def rotate_and_backward(who: str, file: Path, count: int, device: str) -> Call:
    batch = _batch(np.load(file), count).to(device).requires_grad_()
    offsets = np.array(fresh_angles(count))

    def step(*angles: float) -> None:
        batch.grad = None
        _turned(who, batch, ((offsets + angles) / 2).tolist(), "linear").sum().backward()
        batch.grad[0, 0, 0, 0].item()  # waits for a GPU

    return step


def view(who: str, file: Path, size: tuple[int, int]) -> Call:
    """py360convert keeps the first angles, so that its later calls come from its cache."""
    pixels, (yaw, pitch, roll) = np.load(file), fresh_angles(1)[0]
    if who == OURS:
        return lambda *angles: panokit.view(pixels, *angles, 90, size, "linear")
    fovs = 90, 2 * math.degrees(math.atan(size[1] / size[0]))
    return lambda *_: py360convert.e2p(pixels, fovs, yaw, pitch, size[::-1], roll)


def cubemap(who: str, file: Path, side: int) -> Call:
    pixels = np.load(file)
    if who == OURS:
        return lambda *_: panokit.cubemap(pixels, side, interpolation="linear")
    return lambda *_: py360convert.e2c(pixels, side)


def from_cubemap(who: str, file: Path) -> Call:
    pixels = np.load(file)
    height, width = pixels.shape[:2]
    dice = panokit.cubemap(pixels, interpolation="nearest")
    if who == OURS:
        return lambda *_: panokit.from_cubemap(dice, width, "linear")
    return lambda *_: py360convert.c2e(dice, height, width)


def network(who: str, file: Path) -> Call:
    """The shipped style's network or the whole verb; or the paper's network, untrained."""
    pixels = np.load(file)
    if who == OURS:
        style = load_model("night", "style")
        small, code = small_copy(pixels, style.info.width), np.zeros(style.info.code_size, np.float32)
        return lambda *_: style.run(small, code=code)
    if who == RESTYLE:
        return lambda *_: panokit.restyle(pixels, "night")
    shape = nn.PanoI2IShape()
    model, picture = nn.PanoI2I(shape).eval().requires_grad_(False), _batch(pixels, 1) / 255
    return lambda *_: model(picture, torch.zeros(1, shape.code_size))


def _batch(pixels: np.ndarray, count: int) -> torch.Tensor:
    """float32 planes, which is what PyTorch's libraries are fastest with."""
    planes = torch.from_numpy(np.ascontiguousarray(pixels.transpose(2, 0, 1), np.float32))
    return planes.expand(count, -1, -1, -1).contiguous()


def _turned(who: str, batch: torch.Tensor, angles: list, interpolation: str) -> torch.Tensor:
    if who == OURS:
        return nn.rotate(batch, *zip(*angles, strict=True), interpolation)
    mode = _MODES[interpolation]
    if who == "equilib":
        poses = [dict(zip(("yaw", "pitch", "roll"), map(math.radians, each), strict=True)) for each in angles]
        return equilib.equi2equi(batch, poses, clip_output=False, mode=mode)
    # It takes one set of angles a call.
    pairs = zip(batch, angles, strict=True)
    turned = [pytorch360convert.e2e(picture, roll, yaw, pitch, mode) for picture, (yaw, pitch, roll) in pairs]
    return torch.stack(turned) if len(turned) > 1 else turned[0][None]


def _ready_table(pixels: np.ndarray, interpolation: str) -> Call:
    height, width = pixels.shape[:2]
    rotation = rotation_matrix(*fresh_angles(1)[0]).astype(np.float32)
    table, cols = np.empty((2, height, width), np.float32), np.arange(width, dtype=np.float32)
    for row in range(height):
        rays = panorama_rays(cols, np.float32(row), width, height)
        table[:, row] = panorama_positions(rays @ rotation.T, width, height)
    kernel = getattr(cv2, f"INTER_{interpolation.upper()}")
    return lambda *_: cv2.remap(pixels, *table, kernel, borderMode=cv2.BORDER_REPLICATE)


def _raw_ffmpeg(pixels: np.ndarray, raw: Path, interpolation: str) -> Call:
    """Raw planes in and nothing out, so that no codec counts against it. v360 has no floats, so 16 bits."""
    height, width = pixels.shape[:2]
    planes = (pixels * 65535).astype(np.uint16) if pixels.dtype.kind == "f" else pixels
    np.ascontiguousarray(planes.transpose(2, 0, 1)).tofile(raw)
    layout = "gbrp" if planes.dtype == np.uint8 else "gbrp16le"
    source = ["-f", "rawvideo", "-pix_fmt", layout, "-s", f"{width}x{height}", "-i", raw]

    def turn(yaw: float, pitch: float, roll: float) -> object:
        v360 = f"v360=e:e:yaw={yaw}:pitch={pitch}:roll={roll}:interp={interpolation}"
        return run(["ffmpeg", "-nostdin", "-v", "error", *source, "-vf", v360, "-f", "null", "-"])

    return turn
