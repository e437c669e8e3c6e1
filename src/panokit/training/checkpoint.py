"""Checkpoints. They are read as tensors and plain values only, so they can't run code."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import torch

from panokit.errors import PanokitError
from panokit.media import write_bytes

CHECKPOINT_FILE = "checkpoint.pt"
CHECKPOINT_VERSION = 1


class Position(NamedTuple):
    step: int = 0
    seconds: float = 0.0


def save_checkpoint(
    folder: Path, parts: dict[str, Any], fingerprint: dict[str, Any], position: Position
) -> None:
    states = {name: part.state_dict() for name, part in parts.items()}
    stored = {
        "version": CHECKPOINT_VERSION,
        "run": fingerprint,
        "position": tuple(position),
        "states": states,
    }
    buffer = io.BytesIO()
    torch.save(stored, buffer)
    write_bytes(folder / CHECKPOINT_FILE, buffer.getvalue())


def load_checkpoint(folder: Path, parts: dict[str, Any], fingerprint: dict[str, Any]) -> Position:
    """Restore `parts`, unless the run stopped before its first checkpoint."""
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return Position()
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        version, run = stored["version"], stored["run"]
    except Exception as error:  # unpickling raises anything
        raise PanokitError(f"{path}: damaged, or not a panokit checkpoint") from error
    if version > CHECKPOINT_VERSION:
        raise PanokitError(f"{path}: made by a newer panokit; upgrade to resume it")
    if changed := [name for name, value in run.items() if fingerprint.get(name) != value]:
        raise PanokitError(f"{path}: can't resume, because the run had other {', '.join(changed)}")
    for name, part in parts.items():
        part.load_state_dict(stored["states"][name])
    return Position(*stored["position"])
