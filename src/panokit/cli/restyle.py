"""panokit restyle and styles"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from panokit.cli.options import (
    Companions,
    Device,
    Inputs,
    Leveller,
    Output,
    Writing,
    finite,
)


def restyle(
    run: Writing,
    inputs: Inputs,
    output: Output,
    style: Annotated[str, Option(help="A name from `panokit styles`, or a model folder.")] = "night",
    seed: Annotated[int, Option(min=0, help="0 is the style's typical look; others vary it.")] = 0,
    like: Annotated[Path | None, Option(metavar="PHOTO", help="Follow this photo's look.")] = None,
    strength: Annotated[float, Option(min=0, max=1, callback=finite, help="Fades the effect.")] = 1.0,
    level: Annotated[bool, Option("--level", help="Level first.")] = False,
    model: Leveller = "leveller",
    device: Device = "cpu",
    companions: Companions = None,
) -> None:
    """Give level daylight panoramas another look."""
    from panokit.batch.looks import Look
    from panokit.batch.operations import Restyle
    from panokit.batch.plan import plan_batch
    from panokit.cli.batches import convert
    from panokit.cli.workers import open_models

    look, leveller = Look(style, seed, strength, like), model if level else None
    models = open_models(run, device, leveller, [look])
    operation = Restyle(look, leveller, run.quality)
    plan = replace(plan_batch(operation, inputs, output), kept=[like] if like else ())
    convert(plan, run, companions, models)


def styles() -> None:
    """List the shipped styles, with their terms."""
    from panokit.models.model import shipped_models

    for name, info in shipped_models("style").items():
        print(f"{name}: {info.terms}")
