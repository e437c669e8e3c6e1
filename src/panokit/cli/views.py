"""panokit view and cubemap"""

import re
from typing import Annotated, Literal

from typer import BadParameter, Option

from panokit.cli.options import (
    Inputs,
    Interpolation,
    Output,
    Pitch,
    Roll,
    Writing,
    Yaw,
)


def view(
    run: Writing,
    inputs: Inputs,
    output: Output,
    yaw: Yaw = 0,
    pitch: Pitch = 0,
    roll: Roll = 0,
    fov: Annotated[float, Option(help="Degrees from the left edge to the right.")] = 90,
    size: Annotated[
        str | None, Option(metavar="WxH", help="Or a square's side.  [default: 4:3, as sharp as the input]")
    ] = None,
    interpolation: Interpolation = "cubic",
) -> None:
    """Cut a flat picture out of each panorama, as an ordinary camera would take it."""
    from panokit.batch.views import View, plan_projection
    from panokit.cli.batches import convert
    from panokit.views import check_fov, view_size

    check_fov(fov)
    operation = View(
        yaw, pitch, roll, fov, None if size is None else view_size(_sides(size)), interpolation, run.quality
    )
    convert(plan_projection(operation, inputs, output), run)


def cubemap(
    run: Writing,
    inputs: Inputs,
    output: Output,
    layout: Annotated[
        Literal["dice", "strip", "faces"] | None,
        Option(help="A 4:3 cross, a 6:1 row, or six files.  [default: dice]"),
    ] = None,
    size: Annotated[
        int | None,
        Option(
            help="A face's side; with --invert, the panorama's width.  [default: four faces to a panorama]"
        ),
    ] = None,
    order: Annotated[str | None, Option(help="The initials of a strip's faces.  [default: frblud]")] = None,
    invert: Annotated[bool, Option("--invert", help="Make panoramas from cube maps in any layout.")] = False,
    interpolation: Interpolation = "cubic",
) -> None:
    """Turn panoramas into cube maps, or back."""
    from panokit.batch.views import Cubemap, FromCubemap, plan_from_cubemap, plan_projection
    from panokit.cli.batches import convert
    from panokit.views import check_cube, panorama_width

    if invert:
        check_cube("strip", None, order)
        width = None if size is None else panorama_width(size)
        plan = plan_from_cubemap(FromCubemap(width, order, interpolation, run.quality), inputs, output)
    else:
        check_cube(layout or "dice", size, order)
        plan = plan_projection(
            Cubemap(layout or "dice", size, order, interpolation, run.quality), inputs, output
        )
    convert(plan, run)


def _sides(size: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX\N{MULTIPLICATION SIGN},]\s*(\d{1,9})\s*)?", size)):
        raise BadParameter(f"--size is like 1920x1080, or 512 for a square, not {size!r}")
    return int(match[1]), int(match[2] or match[1])
