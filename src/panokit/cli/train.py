"""panokit train ..."""

import shlex
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Argument, BadParameter, Context, Option, Typer

from panokit.cli.console import needs_extra, progress_bar, say
from panokit.cli.options import Overwrite

if TYPE_CHECKING:
    from panokit.training.settings import Settings
    from panokit.training.task import Task

AnySettings = TypeVar("AnySettings", bound="Settings")
SETTING_OPTIONS = ("seed", "minutes", "steps", "device", "look")

app = Typer(help="Train a model. Writes a folder that --model or --style accepts.", no_args_is_help=True)

Data = Annotated[Path, Argument(metavar="DATA", help="Level panoramas: a folder or a CSV manifest.")]
Folder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")]
Preset = Annotated[str | None, Option(help="Named settings to start from.")]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]
Changes = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="One setting, as in TOML.")]
Seed = Annotated[int | None, Option(help="Random seed.  [default: 0]")]
Minutes = Annotated[float | None, Option(help="Shorten the schedule to fit this much training time.")]
Steps = Annotated[int | None, Option(help="Length of the schedule.")]
Device = Annotated[Literal["auto", "cpu", "cuda"] | None, Option(help="[default: CUDA if present]")]
Resume = Annotated[bool, Option("--resume", help="Continue from the folder's last checkpoint.")]


@app.command("level", help="Train a leveller. Presets: compact (what ships), quick.")
@app.command("direct", help="Train the direct upright network. Presets: narrow, narrow-directions, paper.")
def leveller(
    context: Context,
    data: Data,
    output: Folder,
    preset: Preset = None,
    config: Config = None,
    changes: Changes = None,
    seed: Seed = None,
    minutes: Minutes = None,
    steps: Steps = None,
    device: Device = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    with needs_extra("train"):
        from panokit.training.direct import DirectTask
        from panokit.training.level import LevelTask
        from panokit.training.run import training_pictures
        from panokit.training.settings import DirectSettings, LevelSettings

    if context.info_name == "level":
        _train(
            context, LevelSettings, lambda settings: LevelTask(settings, training_pictures(data, settings))
        )
    else:
        _train(
            context, DirectSettings, lambda settings: DirectTask(settings, training_pictures(data, settings))
        )


@app.command()
def style(
    context: Context,
    panoramas: Annotated[Path, Option(help="Level daylight panoramas: a folder or a CSV manifest.")],
    photos: Annotated[Path, Option(help="Photos or panoramas that have the look, likewise.")],
    output: Folder,
    look: Annotated[str | None, Option(help="Which light or condition of the photos' manifest.")] = None,
    preset: Preset = None,
    config: Config = None,
    changes: Changes = None,
    seed: Seed = None,
    minutes: Minutes = None,
    steps: Steps = None,
    device: Device = None,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Train a style. Presets: compact, night (what ships)."""
    with needs_extra("train"):
        from panokit.training.run import training_pictures
        from panokit.training.settings import StyleSettings
        from panokit.training.style import StyleTask

    def make_task(settings: StyleSettings) -> StyleTask:
        return StyleTask(
            settings, training_pictures(panoramas, settings), training_pictures(photos, settings)
        )

    _train(context, StyleSettings, make_task)


def _train(context: Context, kind: type[AnySettings], make_task: Callable[[AnySettings], "Task"]) -> None:
    from panokit.models.info import SETTINGS_FILE
    from panokit.training.run import train

    given = context.params
    folder, config = Path(given["output"]), given["config"] and Path(given["config"])
    if given["resume"] and not (config or given["preset"]) and (folder / SETTINGS_FILE).exists():
        config = folder / SETTINGS_FILE
    overrides = dict(map(_parse_change, given["changes"] or ()))
    overrides |= {name: given[name] for name in SETTING_OPTIONS if given.get(name) is not None}
    settings = kind.resolve(given["preset"], config, overrides)

    say("Loading pictures")
    with progress_bar("Training", 1) as advance:

        def report(done: float, figures: dict[str, float]) -> None:
            advance(done)
            if figures:
                say(f"{done:4.0%}  " + "  ".join(f"{name} {value:.5g}" for name, value in figures.items()))

        flags = {name: given[name] for name in ("resume", "overwrite")}
        train(lambda: make_task(settings), settings, folder, _command_line(), report, **flags)
    say(f"Wrote {folder}")


def _parse_change(change: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in change.partition("="))
    if not equals:
        raise BadParameter(f"--set takes NAME=VALUE, not {change!r}")
    try:
        return name, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return name, value  # the shell has taken a string's quotes


def _command_line() -> str:
    """For the card, which is shared: without the folders above any absolute path."""
    words = []
    for word in sys.argv[1:]:
        option, equals, value = word.rpartition("=") if word.startswith("-") else ("", "", word)
        words.append(option + equals + (Path(value).name if Path(value).is_absolute() else value))
    return " ".join(shlex.join(["panokit", *words]).splitlines())
