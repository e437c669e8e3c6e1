"""The command line: parse, call, show. Commands import what they need when they run, so it starts fast."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from panokit.cli import demo, evaluate, pictures, reports, restyle, serve, train, views
from panokit.cli.console import say
from panokit.cli.options import unfolded
from panokit.errors import PanokitError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for command in (
    demo.demo,
    pictures.tilt,
    pictures.level,
    restyle.restyle,
    pictures.rotate,
    views.view,
    views.cubemap,
    reports.apply,
    reports.points,
    restyle.styles,
    serve.serve,
):
    app.command()(unfolded(command))
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="eval")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"panokit {version('panokit')}")
        raise typer.Exit


@app.callback()
def panokit(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Level and restyle 360° panoramas.

    An INPUT is a picture, a video or a folder. The output is a file for one input file, and otherwise a
    folder that mirrors the inputs' names. An input is never replaced.

    Data goes to stdout, and messages and progress to stderr. The exit status is 0 when done (unsure files
    included), 1 when some file failed, 2 for wrong usage and 130 after Ctrl-C.
    """


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 when some file failed, and 2 on wrong usage."""
    # Files and bands already keep every core busy, and idle OpenBLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if arguments is None:  # the process is ours
        # Imports make many objects that stay. Searching them for cycles, then and at exit, is wasted.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="panokit")
    except PanokitError as error:
        say(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        sys.exit(1)
