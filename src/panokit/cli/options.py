"""Arguments and options that several commands share."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option


def finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise BadParameter("must be a finite number")
    return value


Inputs = Annotated[
    list[Path],
    Argument(
        metavar="INPUT",
        help="Panoramas, 360° videos, or folders of them.",
        show_default=False,
        readable=False,
    ),
]
Output = Annotated[Path, Option("--output", "-o", help="A file for one input file, otherwise a folder.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace existing outputs.")]
Companions = Annotated[
    list[Path] | None,
    Option(
        "--companion",
        metavar="PATH",
        help="Labels, masks or depth to turn along: a folder, a file or '*_mask.png'. May be repeated.",
    ),
]
Yaw = Annotated[float, Option(callback=finite, help="Degrees to the right.")]
Pitch = Annotated[float, Option(callback=finite, help="Degrees up.")]
Roll = Annotated[float, Option(callback=finite, help="Degrees that the right side drops.")]
Sequence = Annotated[
    bool, Option("--sequence", help="Each folder's photos are from one ride: estimate their tilts together.")
]
Leveller = Annotated[str, Option("--model", metavar="DIR", help="A leveller's model folder.")]
Device = Annotated[
    str, Option("--device", metavar="NAME", help="Where the networks run: cpu, cuda or cuda:N.")
]
Interpolation = Annotated[Literal["nearest", "linear", "cubic"], Option(help="Use nearest for label maps.")]
Quality = Annotated[
    int | None,
    Option(min=1, max=100, help="Of JPEG, WebP, AVIF or video.  [default: the JPEG's; 90 for video]"),
]
Seed = Annotated[int, Option(min=0, help="Random seed.")]


@dataclass(frozen=True)
class Reading:
    """The options of every batch command."""

    report: Annotated[
        Path | None, Option(metavar="FILE", help="Save a line for each file: .jsonl or .csv.")
    ] = None
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each file.")] = False
    overwrite: Overwrite = False
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, help="Files at once.  [default: cores, up to 8]")
    ] = None
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Work on this Ray cluster: HOST:PORT, or auto.")
    ] = None


@dataclass(frozen=True)
class Writing(Reading):
    """The options of every batch command that writes pictures."""

    resume: Annotated[
        bool, Option("--resume", help="Skip outputs that were made from these inputs with these settings.")
    ] = False
    quality: Quality = None


def unfolded(function: Callable[..., None]) -> Callable[..., None]:
    """If a command's first parameter is a dataclass, Typer sees that class's fields as its last options."""
    parameters = list(inspect.signature(function).parameters.values())
    if not (parameters and isinstance(group := parameters[0].annotation, type) and is_dataclass(group)):
        return function
    shared = inspect.signature(group).parameters

    @wraps(function, assigned=("__name__", "__doc__"))
    def command(**given: Any) -> None:
        function(group(**{name: given.pop(name) for name in shared}), **given)

    options = [item.replace(kind=item.KEYWORD_ONLY) for item in (*parameters[1:], *shared.values())]
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    return command
