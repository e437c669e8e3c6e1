"""panokit train ..."""

import inspect
import shlex
import sys
import tomllib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from typer import Argument, BadParameter, Option, Typer

from panokit.cli.console import needs_extra, progress_bar, say
from panokit.cli.options import Overwrite

if TYPE_CHECKING:
    from panokit.training.settings import Settings
    from panokit.training.task import Task

AnySettings = TypeVar("AnySettings", bound="Settings")

app = Typer(help="Train a model. Writes a folder that --model or --style accepts.", no_args_is_help=True)

Data = Annotated[Path, Argument(metavar="DATA", help="Level panoramas: a folder or a CSV manifest.")]


@dataclass(frozen=True)
class Run:
    """The options of every training command."""

    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The model folder to write.")]
    preset: Annotated[str | None, Option(help="Named settings to start from.")] = None
    config: Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")] = None
    changes: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="One setting, as in TOML.")
    ] = None
    seed: Annotated[int | None, Option(help="Random seed.  [default: 0]")] = None
    minutes: Annotated[float | None, Option(help="Shorten the schedule to fit this much training time.")] = (
        None
    )
    steps: Annotated[int | None, Option(help="Length of the schedule.")] = None
    device: Annotated[Literal["auto", "cpu", "cuda"] | None, Option(help="[default: CUDA if present]")] = None
    devices: Annotated[
        int | None, Option(min=1, metavar="N", help="GPUs, or CPU processes, on each machine.  [default: 1]")
    ] = None
    nodes: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Machines; each needs MASTER_ADDR, MASTER_PORT and NODE_RANK."),
    ] = None
    resume: Annotated[bool, Option("--resume", help="Continue from the folder's last checkpoint.")] = False
    overwrite: Overwrite = False

    @property
    def settings_file(self) -> Path | None:
        from panokit.models.info import SETTINGS_FILE

        saved = self.output / SETTINGS_FILE
        return saved if self.resume and not (self.config or self.preset) and saved.exists() else self.config

    def settings(self, kind: type[AnySettings], **options: Any) -> AnySettings:
        options |= {"seed": self.seed, "minutes": self.minutes, "steps": self.steps, "device": self.device}
        given = {name: value for name, value in options.items() if value is not None}
        return kind.resolve(
            self.preset, self.settings_file, dict(map(_parse_change, self.changes or ())) | given
        )


def _command(function: Callable[..., None]) -> Callable[..., None]:
    """Add a command whose first parameter is a `Run`, which Typer sees as that class's options."""
    own = list(inspect.signature(function).parameters.values())[1:]
    shared = inspect.signature(Run).parameters
    parameters = [item.replace(kind=item.KEYWORD_ONLY) for item in (*own, *shared.values())]

    def command(**given: Any) -> None:
        run = Run(**{name: given.pop(name) for name in shared})
        with needs_extra("train"):
            function(run, **given)

    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    app.command(function.__name__, help=function.__doc__)(command)
    return function


@_command
def level(run: Run, data: Data) -> None:
    """Train a leveller. Presets: compact (what ships), quick."""
    from panokit.training.level import LevelTask
    from panokit.training.settings import LevelSettings

    _train(run, run.settings(LevelSettings), LevelTask, data)


@_command
def direct(run: Run, data: Data) -> None:
    """Train the direct upright network. Presets: narrow, narrow-directions, paper."""
    from panokit.training.direct import DirectTask
    from panokit.training.settings import DirectSettings

    _train(run, run.settings(DirectSettings), DirectTask, data)


@_command
def reader(run: Run, data: Data) -> None:
    """Train the scene reader that compact styles build on. A style of your own needs no new one."""
    from panokit.training.reader import ReaderTask
    from panokit.training.settings import ReaderSettings

    _train(run, run.settings(ReaderSettings), ReaderTask, data)


@_command
def style(
    run: Run,
    panoramas: Annotated[Path, Option(help="Level daylight panoramas: a folder or a CSV manifest.")],
    photos: Annotated[Path, Option(help="Photos or panoramas that have the look, likewise.")],
    look: Annotated[str | None, Option(help="Which light or condition of the photos.")] = None,
) -> None:
    """Train a style. Presets: compact, each shipped style's name, pano-i2i, pano-i2i-small."""
    from panokit.training.pano_i2i import PanoI2ITask
    from panokit.training.pano_i2i_settings import PanoI2ISettings
    from panokit.training.settings import StyleSettings
    from panokit.training.style import StyleTask

    presets = [*StyleSettings.presets, *PanoI2ISettings.presets]
    if run.preset and run.preset not in presets:
        raise BadParameter(f"no preset {run.preset!r}; choose from {', '.join(presets)}")
    if run.preset in PanoI2ISettings.presets or (not run.preset and _is_pano_i2i(run.settings_file)):
        _train(run, run.settings(PanoI2ISettings, look=look), PanoI2ITask, panoramas, photos)
    else:
        _train(run, run.settings(StyleSettings, look=look), StyleTask, panoramas, photos)


def _is_pano_i2i(file: Path | None) -> bool:
    with suppress(OSError, ValueError):  # resolving the settings says what is wrong with the file
        return file is not None and tomllib.loads(file.read_text("utf-8-sig")).get("method") == "pano-i2i"
    return False


def _train(run: Run, settings: "Settings", task: Callable[..., "Task"], *sources: Path) -> None:
    from panokit.training.run import train, training_pictures
    from panokit.training.team import Team

    def make_task() -> "Task":
        return task(settings, *(training_pictures(source, settings) for source in sources))

    team = Team(settings, run.devices, run.nodes)
    tell = say if team.is_first else lambda message: None
    with progress_bar("Training", 1) if team.is_first else nullcontext(lambda done: None) as advance:

        def report(done: float, figures: dict[str, float]) -> None:
            advance(done)
            if figures:
                say(f"{done:4.0%}  " + "  ".join(f"{name} {_figure(n)}" for name, n in figures.items()))

        train(
            make_task,
            settings,
            run.output,
            team,
            command=_command_line(),
            say=tell,
            report=report,
            resume=run.resume,
            overwrite=run.overwrite,
        )
    tell(f"Wrote {run.output}")


def _figure(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.5g}"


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
