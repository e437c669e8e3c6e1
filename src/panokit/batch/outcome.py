"""What became of one file, and its line in a report."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from panokit.upright.tilt import Tilt

Status = Literal["ok", "unsure", "failed"]


@dataclass(frozen=True)
class Outcome:
    file: Path
    status: Status = "ok"
    tilt: Tilt | None = None
    output: Path | None = None
    rotation: np.ndarray | None = None  # that was undone
    dropped: tuple[str, ...] = ()  # parts of the file that pictured the old pixels
    error: str | None = None

    def to_json(self) -> str:
        line: dict[str, Any] = {"file": str(self.file), "status": self.status}
        if tilt := self.tilt:
            line |= {"pitch": tilt.pitch, "roll": tilt.roll, "up": tilt.up.tolist()}
            line["uncertainty"] = round(tilt.uncertainty, 3)
        optional = {
            "output": self.output and str(self.output),
            "rotation": None if self.rotation is None else self.rotation.tolist(),
            "dropped": self.dropped,
            "error": self.error,
        }
        return json.dumps(line | {name: value for name, value in optional.items() if value})
