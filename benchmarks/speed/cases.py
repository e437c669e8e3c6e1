"""What is compared, and which ratio each comparison aims at."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Literal, NamedTuple

import calls
import commands
import numpy as np
import torch
from calls import FFMPEG, OURS, PY360, RESTYLE, TABLE, TENSOR_PEERS
from pictures import Pictures
from timing import Call

WIDTHS = {"512": 512, "2K": 2048, "5.7K": 5760, "8K": 8192, "16K": 16384}
DTYPES = ("uint8", "uint16", "float32")
KERNELS = ("nearest", "linear", "cubic")
HUGIN, FOLDER = "Hugin", "panokit, a file of a folder"


class Goal(NamedTuple):
    """The fastest rival's time over ours is to be at least `ratio`."""

    name: str
    rivals: tuple[str, ...]
    ratio: float
    ours: str = OURS
    time: Literal["cold", "warm"] = "warm"


@dataclass(frozen=True)
class Case:
    name: str
    contenders: dict[str, Callable[[], Call]]
    goals: tuple[Goal, ...] = ()
    pixels: int = 0  # by which memory grows from one case of a `kind` to the next
    kind: str = ""
    least_calls: int = 1
    megabytes: tuple[float, float] | None = None  # of the output, and the most that we may need beyond it


def rotations(pictures: Pictures, quick: bool) -> Iterator[Case]:
    chosen = list(product(WIDTHS, DTYPES, KERNELS))
    if quick:
        few = [("5.7K", "uint16", "linear"), ("5.7K", "float32", "cubic"), ("16K", "uint8", "nearest")]
        few += [*product(["512", "2K"], DTYPES, ["linear"]), *product(["512", "8K"], ["uint8"], KERNELS)]
        chosen = [each for each in chosen if each in few]
    peers = (FFMPEG, *TENSOR_PEERS)
    for size, dtype, kernel in chosen:
        file, pixels = pictures.array(WIDTHS[size], dtype), WIDTHS[size] ** 2 // 2
        contenders = {who: partial(calls.rotate, who, file, kernel) for who in (OURS, TABLE, *peers)}
        goals, memory = (Goal("the fastest peer", peers, 3),), None
        if (size, dtype) == ("8K", "uint8"):
            goals = Goal("the fastest peer", peers, 20), Goal("a ready table", (TABLE,), 1 / 1.15)
            memory = 3 * pixels * np.dtype(dtype).itemsize / 1e6, 150
        yield Case(
            f"rotate {size} {dtype} {kernel}", contenders, goals, pixels, f"rotate {kernel}", megabytes=memory
        )


def projections(pictures: Pictures, quick: bool) -> Iterator[Case]:
    goals = Goal("a first call", (PY360,), 2, time="cold"), Goal("a cached repeat", (PY360,), 1)
    for size in ("2K", "8K") if quick else WIDTHS:
        file, side = pictures.array(WIDTHS[size]), WIDTHS[size] // 4
        works = {
            f"view {size} to {side}x{side * 3 // 4}": partial(calls.view, size=(side, side * 3 // 4)),
            f"view {size} to {side // 2}x{side * 3 // 8}": partial(
                calls.view, size=(side // 2, side * 3 // 8)
            ),
            f"cubemap {size}": partial(calls.cubemap, side=side),
            f"from_cubemap {size}": calls.from_cubemap,
        }
        for name, work in works.items():
            contenders = {who: partial(work, who, file) for who in (OURS, PY360)}
            yield Case(name, contenders, goals, 8 * side**2, name.split()[0], least_calls=2)


def tensors(pictures: Pictures, quick: bool) -> Iterator[Case]:
    devices = ["cpu", *["cuda"] * torch.cuda.is_available()]
    for (size, count), device in product([("512", 16), ("2K", 4)][: 1 if quick else 2], devices):
        work = partial(
            calls.rotate_and_backward, file=pictures.array(WIDTHS[size]), count=count, device=device
        )
        contenders = {who: partial(work, who) for who in (OURS, *TENSOR_PEERS)}
        name = f"nn.rotate and backward, {count} x {size}, {device}"
        yield Case(name, contenders, (Goal("the fastest peer", TENSOR_PEERS, 2),))


def networks(pictures: Pictures, quick: bool) -> Iterator[Case]:
    contenders = {
        who: partial(calls.network, who, pictures.array(512)) for who in (OURS, RESTYLE, "pano-i2i")
    }
    yield Case(
        "night at 512", contenders, (Goal("pano-i2i with its ensemble", ("pano-i2i",), 15),), least_calls=2
    )


def command_lines(pictures: Pictures, quick: bool) -> Iterator[Case]:
    starts = {OURS: (*commands.PANOKIT, "--help"), "import numpy": (sys.executable, "-c", "import numpy")}
    contenders = {who: partial(commands.whole, *words) for who, words in starts.items()}
    yield Case("--help", contenders, (Goal("importing NumPy", ("import numpy",), 1 / 2),))
    for size in ("2K", "8K") if quick else WIDTHS:
        width, scratch = WIDTHS[size], pictures.scratch
        (file, pitch, roll), *_ = pictures.tilted(width, 8 if quick else 16)
        contenders = {
            OURS: partial(commands.panokit, "level", file, scratch),
            FOLDER: partial(commands.panokit, "level", file.parent, scratch),
            RESTYLE: partial(commands.panokit, "restyle", file, scratch),
            FFMPEG: partial(commands.ffmpeg, file, pitch, roll, scratch),
        }
        if size == "2K" or not quick:
            contenders[HUGIN] = partial(commands.hugin, file, width, scratch)
        goals = (
            Goal("ffmpeg with the angles", (FFMPEG,), 6),
            Goal("ffmpeg, for a file of a folder", (FFMPEG,), 12, FOLDER),
            Goal("level, for restyle", (OURS,), 1 / 1.5, RESTYLE),
        )
        yield Case(
            f"level {size} JPEG",
            contenders,
            goals if size == "8K" else (),
            width**2 // 2,
            "level",
            least_calls=2,
        )


GROUPS = {
    "rotate": rotations,
    "views": projections,
    "nn": tensors,
    "networks": networks,
    "cli": command_lines,
}
