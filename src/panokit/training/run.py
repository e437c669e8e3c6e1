"""A whole run: from settings and data to a finished model folder."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, read_collection
from panokit.media import write_bytes
from panokit.models.info import CARD_FILE, INFO_FILE, SETTINGS_FILE
from panokit.training.card import model_card, terms_of
from panokit.training.checkpoint import CHECKPOINT_FILE
from panokit.training.export import export_network
from panokit.training.loop import LOG_FOLDER, SAMPLE_FOLDER, Loop, Reporter
from panokit.training.settings import Settings
from panokit.training.task import Task


def training_pictures(path: Path, settings: Settings) -> list[Entry]:
    skipped = [part.lower() for part in settings.skip_licences]
    return [entry for entry in read_collection(path) if not any(s in entry.licence.lower() for s in skipped)]


def train(
    make_task: Callable[[], Task],
    settings: Settings,
    folder: Path,
    command: str,
    report: Reporter,
    *,
    resume: bool = False,
    overwrite: bool = False,
) -> None:
    _check_folder(folder, resume, overwrite)
    torch.manual_seed(settings.seed)
    task = make_task()
    loop = Loop(task, folder)
    if resume:
        loop.resume()
    elif (folder / SETTINGS_FILE).exists():
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        for records in (LOG_FOLDER, SAMPLE_FOLDER):
            shutil.rmtree(folder / records, ignore_errors=True)
    write_bytes(folder / SETTINGS_FILE, settings.to_toml().encode())
    loop.run(report)

    shared = export_network(loop.average, task.example_inputs(), task.output_names, folder)
    info = replace(task.describe(*terms_of(task.entries)), shared=shared)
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
