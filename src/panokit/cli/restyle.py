"""panokit restyle and styles"""

from typing import Annotated

from typer import Option

from panokit.cli.console import say
from panokit.cli.options import (
    Companions,
    Inputs,
    Jobs,
    Json,
    Leveller,
    Output,
    Overwrite,
    Quality,
    Report,
    Resume,
    finite,
)


def restyle(
    inputs: Inputs,
    output: Output,
    style: Annotated[str, Option(help="A name from `panokit styles`, or a model folder.")] = "night",
    seed: Annotated[int, Option(min=0, help="0 is the style's typical look; others vary it.")] = 0,
    strength: Annotated[float, Option(min=0, max=1, callback=finite, help="Fades the effect.")] = 1.0,
    level: Annotated[bool, Option("--level", help="Level first.")] = False,
    model: Leveller = "leveller",
    quality: Quality = None,
    companions: Companions = None,
    report: Report = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Give level daylight panoramas another look."""
    from panokit.batch.operations import Restyle
    from panokit.batch.plan import plan_batch
    from panokit.cli.batches import convert
    from panokit.models.model import load_model

    if (info := load_model(style, "style").info).non_commercial:
        say(f"{style}: {info.terms}")
    if level:
        load_model(model, "leveller")
    operation = Restyle(style, seed, strength, model if level else None, quality)
    convert(plan_batch(operation, inputs, output), companions, report, resume, overwrite, as_json, jobs)


def styles() -> None:
    """List the shipped styles, with their terms."""
    from panokit.models.model import shipped_models

    for name, info in shipped_models("style").items():
        print(f"{name}: {info.terms}")
