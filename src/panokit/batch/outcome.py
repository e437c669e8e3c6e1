"""What became of one file, and its line in a report."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from panokit.batch.frame_lines import ROTATE_KEYS, frame_lines
from panokit.batch.looks import Look
from panokit.sphere.sampler import Interpolation
from panokit.steady.track import Track
from panokit.turns import Turn
from panokit.upright.tilt import Tilt

Status = Literal["ok", "unsure", "failed"]


@dataclass(frozen=True)
class Outcome:
    file: Path
    status: Status = "ok"
    tilt: Tilt | None = None  # as found or given, whether or not it was applied
    output: Path | None = None
    turn: Turn | None = None  # of the pixels
    tags_only: bool = False
    interpolation: Interpolation = "cubic"
    companions: tuple[Path, ...] = ()  # that were written
    companion_files: tuple[Path, ...] = ()  # that those were made from
    dropped: tuple[str, ...] = ()  # parts of the file that the output lacks
    error: str | None = None
    edited: bool = False  # read from a line whose turn is no longer the one that made `output`
    track: Track | None = None  # in place of a tilt and turn, for a video whose frames each have their own
    look: Look | None = None  # given after the turn

    def to_line(self) -> dict[str, Any]:
        line: dict[str, Any] = {"file": str(self.file), "status": self.status}
        if tilt := self.tilt:
            line |= {"pitch": float(tilt.pitch), "roll": float(tilt.roll), "up": tilt.up.tolist()}
            line["uncertainty"] = float(tilt.uncertainty)
        if self.turn and any(self.turn.angles):
            line |= dict(zip(ROTATE_KEYS, map(float, self.turn.angles), strict=True))
        if self.look:
            line |= self.look.to_line()
        optional = {
            "output": self.output and str(self.output),
            "rotation": self.turn and self.turn.rotation.tolist(),
            "tags_only": self.tags_only,
            "interpolation": None if self.interpolation == "cubic" else self.interpolation,
            "companions": list(map(str, self.companions)),
            "companion_files": list(map(str, self.companion_files)),
            "dropped": list(self.dropped),
            "error": self.error,
            "frames": self.track and self.track.length,
            "checksum": self.track and self.track.checksum,
        }
        return line | {name: value for name, value in optional.items() if value}

    def to_lines(self) -> Iterator[dict[str, Any]]:
        """The file's line, and then any lines of its frames."""
        yield self.to_line()
        if self.track:
            yield from frame_lines(self.track, str(self.file))

    def to_json(self) -> str:
        return "\n".join(map(json.dumps, self.to_lines()))
