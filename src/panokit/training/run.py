"""A whole run: from settings and data to a finished model folder."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, read_collection
from panokit.media import write_bytes
from panokit.media.atomic import drafts_in
from panokit.models.info import CARD_FILE, INFO_FILE, SETTINGS_FILE
from panokit.training.card import model_card, terms_of
from panokit.training.checkpoint import CHECKPOINT_FILE
from panokit.training.export import example_inputs, export_network
from panokit.training.loop import LOG_FOLDER, SAMPLE_FOLDER, Loop, Reporter
from panokit.training.settings import Settings
from panokit.training.task import Task
from panokit.training.team import Team


def training_pictures(path: Path, settings: Settings) -> list[Entry]:
    skipped = [part.lower() for part in settings.skip_licences]
    return [entry for entry in read_collection(path) if not any(s in entry.licence.lower() for s in skipped)]


def train(
    make_task: Callable[[], Task],
    settings: Settings,
    folder: Path,
    team: Team,
    *,
    command: str,
    say: Callable[[str], None],
    report: Reporter,
    resume: bool = False,
    overwrite: bool = False,
) -> None:
    """Every process of the team calls this. Only the first reads or writes the folder."""
    with team.working():
        if team.is_first:
            _check_folder(folder, resume, overwrite)
        team.gather(None)  # a refusal doesn't wait for the others to load
        say("Loading pictures")
        torch.manual_seed(settings.seed)
        try:
            loop = Loop(make_task(), folder, team)
            if resume:
                loop.resume()
            loop.fall_in()
            if team.is_first:
                _open_folder(folder, settings, resume)
            say(_plan(loop))
            if loop.progress < 1 and loop.task.preparation:
                say(loop.task.preparation)
            loop.run(report)
        except torch.OutOfMemoryError as error:
            raise PanokitError(
                "the GPU ran out of memory; lower batch_size, which is for each GPU"
            ) from error
        if team.is_first:
            say("Exporting and measuring")
            _finish(loop, folder, command)


def _plan(loop: Loop) -> str:
    position, size = loop.position, loop.team.size
    start = f"Resuming after step {position.step:,}" if position.step else "Training"
    plan = f"{start} on {loop.team.fabric.device.type}, with {size} process{'es' * (size > 1)}"
    if position.processes and position.processes[-1] != size:
        plan += f" in place of {position.processes[-1]}, which changes the number of pictures in a step"
    return plan


def _open_folder(folder: Path, settings: Settings, resume: bool) -> None:
    for draft in drafts_in(folder):  # of a checkpoint that a kill cut short
        draft.unlink()
    if not resume:
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        for records in (LOG_FOLDER, SAMPLE_FOLDER):
            shutil.rmtree(folder / records, ignore_errors=True)
    write_bytes(folder / SETTINGS_FILE, settings.to_toml().encode())


def _finish(loop: Loop, folder: Path, command: str) -> None:
    task = loop.task
    info = task.describe(*terms_of(task.entries))
    info = replace(info, shared=export_network(loop.average, example_inputs(info), task.output_names, folder))
    info.save(folder)
    card = model_card(folder.resolve().name, command, task, info, loop.position, task.assess(folder))
    write_bytes(folder / CARD_FILE, card.encode(errors="replace"))


def _check_folder(folder: Path, resume: bool, overwrite: bool) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / SETTINGS_FILE).exists():
        raise PanokitError(f"{folder}: exists and is not a model folder; choose a new name")
    if not (resume or overwrite):
        raise PanokitError(f"{folder}: holds an earlier run; use --resume or --overwrite")
    if resume and (folder / INFO_FILE).exists() and not (folder / CHECKPOINT_FILE).exists():
        raise PanokitError(f"{folder}: holds a finished model, but no checkpoint to resume from")
