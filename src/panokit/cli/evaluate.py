"""panokit eval ..."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from panokit.cli.console import needs_extra, progress_bar, say
from panokit.cli.options import Leveller, Overwrite, Seed, finite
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
    test_share: Annotated[
        float,
        Option(min=0, max=1, callback=finite, help="For data without splits: what `train direct` held out."),
    ] = 0,
    fid: Annotated[bool, Option(help="Compute FID, which downloads an Inception network.")] = True,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Tilt level panoramas by seeded angles, and print how well a leveller finds them."""
    with needs_extra("train"):
        from panokit.evaluation.level import LevelEvaluation

    _check_empty(output, overwrite)
    evaluation = LevelEvaluation(data, model, rendered=rendered, test_share=test_share, fid=fid)
    with progress_bar("Measuring", len(evaluation.subjects)) as advance:
        for done in evaluation.run(tilts, seed):
            advance(done)
    report = evaluation.report()
    print(report, end="")
    if output:
        evaluation.save(output, report)
        say(f"Wrote {output}")


@app.command()
def style(
    panoramas: Annotated[
        Path, Argument(metavar="PANORAMAS", help="Level daylight panoramas: a folder or a CSV manifest.")
    ],
    photos: Annotated[
        Path, Option(metavar="DIR", help="Real photos or panoramas of the look: a folder or a CSV manifest.")
    ],
    look: Annotated[str, Option(metavar="NAME", help="Which of the photos, if they show several.")] = "",
    styles: Annotated[
        list[str] | None, Option("--style", metavar="NAME_OR_DIR", help="A style to measure. Repeatable.")
    ] = None,
    outputs: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Another tool's results, named as the panoramas are. Repeatable."),
    ] = None,
    scene: Annotated[str, Option(metavar="NAME", help="Only panoramas of this scene, such as street.")] = "",
    split: Annotated[
        Literal["test", "validation"], Option(help="Choose settings on validation, which training holds out.")
    ] = "test",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Also save the figures and a sheet.")
    ] = None,
    views: Annotated[int, Option(min=2, max=64, help="Horizon views of each panorama.")] = 8,
    baselines: Annotated[bool, Option(help="Add rows for day, a colour transfer and cube faces.")] = True,
    consistency: Annotated[bool, Option(help="Also restyle with other seeds, rolled and at 4K.")] = True,
    overwrite: Overwrite = False,
) -> None:
    """Restyle daylight panoramas, and print how real, faithful and consistent the results are."""
    with needs_extra("train"):
        from panokit.evaluation.style import StyleEvaluation
        from panokit.evaluation.style_data import choose_days, choose_photos
        from panokit.training.settings import StyleSettings

    if not styles and not outputs:
        raise PanokitError("nothing to measure; give --style or --outputs")
    _check_empty(output, overwrite)
    training, scene = StyleSettings(), scene.lower()
    skipped = set(training.skip_scenes) - {scene}
    evaluation = StyleEvaluation(
        choose_days(panoramas, split, scene, skipped, training.validation_share),
        choose_photos(photos, split, look, skipped),
        styles or [],
        outputs or [],
        views=views,
        baselines=baselines,
        consistency=consistency,
    )
    with progress_bar("Measuring", len(evaluation.days.entries)) as advance:
        for done in evaluation.run():
            advance(done)
    report = evaluation.report()
    print(report, end="")
    if output:
        evaluation.save(output, report)
        say(f"Wrote {output}")


def _check_empty(output: Path | None, overwrite: bool) -> None:
    if output and output.exists() and any(output.iterdir()) and not overwrite:
        raise PanokitError(f"{output} is not empty; use --overwrite to replace the results in it")
