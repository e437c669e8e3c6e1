"""panokit eval ..."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from panokit.cli.console import needs_extra, progress_bar, say
from panokit.cli.options import Leveller, Overwrite, Seed
from panokit.errors import PanokitError

app = Typer(help="Measure a model.", no_args_is_help=True)


@app.command()
def level(
    data: Annotated[
        Path,
        Argument(metavar="DATA", help="Level panoramas: a folder or a CSV manifest. Uses its test split."),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Also save the tables, trials and plots.")
    ] = None,
    model: Leveller = "leveller",
    tilts: Annotated[int, Option(min=1, help="For each picture, in each band.")] = 10,
    rendered: Annotated[int, Option(min=0, help="Add this many rendered rooms.")] = 0,
    fid: Annotated[bool, Option(help="Compute FID, which downloads an Inception network.")] = True,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Tilt level panoramas by seeded angles, and print how well a leveller finds them."""
    with needs_extra("train"):
        from panokit.evaluation.level import LevelEvaluation

    if output and output.exists() and any(output.iterdir()) and not overwrite:
        raise PanokitError(f"{output} is not empty; use --overwrite to replace the results in it")
    evaluation = LevelEvaluation(data, model, rendered)
    with progress_bar("Measuring", len(evaluation.subjects)) as advance:
        for done in evaluation.run(tilts, seed):
            advance(done)
    report = evaluation.report(fid)
    print(report, end="")
    if output:
        evaluation.save(output, report)
        say(f"Wrote {output}")
