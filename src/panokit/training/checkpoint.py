"""Checkpoints. They are read as tensors and plain values only, so they can't run code.

They hold no random state, which follows from the seed, the step and the rank: any number of processes can
resume from one.
"""

import io
from pathlib import Path
from typing import Any, NamedTuple

import torch

from panokit.errors import PanokitError

CHECKPOINT_FILE = "checkpoint.pt"
CHECKPOINT_VERSION = 1


class Position(NamedTuple):
    step: int = 0
    seconds: float = 0.0
    processes: tuple[int, ...] = ()  # how many took those steps; a resume with another number adds it

    def after_step(self, seconds: float, processes: int) -> "Position":
        changed = () if self.processes[-1:] == (processes,) else (processes,)
        return Position(self.step + 1, self.seconds + seconds, self.processes + changed)


def checkpoint_bytes(parts: dict[str, Any], fingerprint: dict[str, Any], position: Position) -> bytes:
    states = {name: part.state_dict() for name, part in parts.items()}
    stored = {
        "version": CHECKPOINT_VERSION,
        "run": fingerprint,
        "position": tuple(position),
        "states": states,
    }
    buffer = io.BytesIO()
    torch.save(stored, buffer)
    return buffer.getvalue()


def restore_checkpoint(source: Path | bytes, parts: dict[str, Any], fingerprint: dict[str, Any]) -> Position:
    """Errors don't name the file."""
    try:
        file = io.BytesIO(source) if isinstance(source, bytes) else source
        stored = torch.load(file, map_location="cpu", weights_only=True)
        version, run = stored["version"], stored["run"]
    except Exception as error:  # unpickling raises anything
        raise PanokitError("damaged, or not a panokit checkpoint") from error
    if version > CHECKPOINT_VERSION:
        raise PanokitError("made by a newer panokit; upgrade to resume it")
    if changed := differences(run, fingerprint):
        raise PanokitError(f"can't resume, because the run had other {changed}")
    for name, part in parts.items():
        part.load_state_dict(stored["states"][name])
    return Position(*stored["position"])


def differences(wanted: dict[str, Any], found: dict[str, Any]) -> str:
    return ", ".join(name for name, value in wanted.items() if found.get(name) != value)
