"""panokit restyle and styles"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from panokit.cli.console import say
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
    from panokit.batch.operations import Restyle
    from panokit.batch.plan import plan_batch
    from panokit.cli.batches import convert
    from panokit.cli.workers import open_models
    from panokit.media import srgb_colours
    from panokit.models.info import ModelInfo
    from panokit.models.model import load_model, model_folder
    from panokit.style.codes import style_code

    models = open_models(run, device, style=style, leveller=model if level else None)
    if (info := ModelInfo.load(model_folder(style, "style"))).non_commercial:
        say(f"{style}: {info.terms}")
    operation = Restyle(style, seed, strength, model if level else None, run.quality, like)
    if example := operation.example():  # a fault here should stop the batch, not fail each file
        style_code(load_model(style, "style"), seed, srgb_colours(example))
    plan = replace(plan_batch(operation, inputs, output), kept=[like] if like else ())
    convert(plan, run, companions, models)


def styles() -> None:
    """List the shipped styles, with their terms."""
    from panokit.models.model import shipped_models

    for name, info in shipped_models("style").items():
        print(f"{name}: {info.terms}")
