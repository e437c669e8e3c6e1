"""panokit apply and points: the commands that use a saved report."""

import codecs
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from panokit.cli.options import Companions, Device, Output, Overwrite, Writing
from panokit.errors import PanokitError

Saved = Annotated[Path, Argument(metavar="REPORT", help="From --report, edited or not.", readable=False)]
Invert = Annotated[bool, Option("--invert", help="Go from the outputs back to the inputs.")]


def apply(
    run: Writing,
    saved: Saved,
    output: Output,
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="INPUT", help="Files named like the report's, to turn instead.", readable=False),
    ] = None,
    invert: Invert = False,
    interpolation: Annotated[
        Literal["nearest", "linear", "cubic"] | None,
        Option(help="[default: the report's for its own pictures, cubic for other JPEGs, else nearest]"),
    ] = None,
    device: Device = "cpu",
    companions: Companions = None,
) -> None:
    """Turn and restyle as a report says, or turn pictures and labels back."""
    from panokit.batch.operations import look_of
    from panokit.batch.replay import plan_replay
    from panokit.cli.batches import convert
    from panokit.cli.workers import open_models

    plan = plan_replay(saved, inputs or [], output, invert, interpolation, run.quality)
    looks = filter(None, (look_of(job.operation) for job in plan.jobs))
    convert(plan, run, companions, open_models(run, device, looks=looks))


def points(
    saved: Saved,
    table: Annotated[
        Path,
        Argument(
            metavar="POINTS", help="CSV or JSON Lines: file, and x and y or yaw and pitch.", readable=False
        ),
    ],
    output: Annotated[Path | None, Option("--output", "-o", help="[default: print them]")] = None,
    invert: Invert = False,
    overwrite: Overwrite = False,
) -> None:
    """Move points and hotspots to where a report's turns put them."""
    from panokit.batch.plan import check_not_inputs
    from panokit.batch.points import moved_points
    from panokit.batch.sources import PICTURES
    from panokit.batch.tables import is_csv
    from panokit.media import write_bytes

    if output is None:
        sys.stdout.buffer.write(moved_points(saved, table, invert).removeprefix(codecs.BOM_UTF8))
        return
    check_not_inputs([output], [saved, table])
    if is_csv(output) != is_csv(table) or output.suffix.lower() in PICTURES:
        raise PanokitError(f"{output}: points keep their format; name it {table.suffix}")
    if os.path.lexists(output) and not overwrite:
        raise PanokitError(f"{output} exists; use --overwrite to replace it")
    write_bytes(output, moved_points(saved, table, invert))
