"""A video's track as lines of a report, and back."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from panokit.batch.looks import Look
from panokit.batch.tables import Row, number
from panokit.errors import PanokitError
from panokit.steady.track import Track

ROTATE_KEYS = ("rotate_yaw", "rotate_pitch", "rotate_roll")
_LAST_FRAME = 2**31


def frame_lines(track: Track, file: str) -> Iterator[dict[str, Any]]:
    for row, frame in enumerate(track.frames.tolist()):
        line = {"file": file, "frame": frame}
        if track.times is not None and track.shots is not None:
            line |= {"time": round(float(track.times[row]), 6), "shot": int(track.shots[row])}
        line |= dict(zip(("pitch", "roll"), track.tilts[row].tolist(), strict=True))
        if track.uncertainties is not None:
            line["uncertainty"] = round(float(track.uncertainties[row]), 3)
        angles = zip(ROTATE_KEYS, track.angles[row].tolist(), strict=True)
        yield line | {key: angle for key, angle in angles if angle}


class FrameLines:
    """Gathers the lines of one video's frames, in any order."""

    def __init__(self, lines: Iterable[Row] = ()) -> None:
        self._angles: dict[int, tuple[float, ...]] = {}
        self._notes: dict[int, tuple[float, ...]] = {}
        self.looks: set[Look] = set()  # as when a spreadsheet's column was filled down
        for line in lines:
            self.add(line)

    def add(self, line: Row) -> None:
        frame = number(line, "frame")
        if not (frame.is_integer() and 0 <= frame < _LAST_FRAME):
            raise PanokitError(f"frame is a whole number from 0 up, not {line['frame']!r}")
        if "yaw" in line:
            raise PanokitError("a tilt has no yaw; to turn the heading, call it rotate_yaw")
        if frame in self._angles:
            raise PanokitError(f"frame {frame:.0f} has two lines; delete one of them")
        if look := Look.of(line):
            self.looks.add(look)
        if line.keys() & {"pitch", "roll"}:
            tilt = number(line, "pitch"), number(line, "roll")
        elif line.keys() & ROTATE_KEYS:
            tilt = 0.0, 0.0
        else:
            return  # cleared, like a deleted line
        self._angles[int(frame)] = *tilt, *(number(line, key) if key in line else 0.0 for key in ROTATE_KEYS)
        with suppress(PanokitError):  # they are only passed on
            self._notes[int(frame)] = tuple(number(line, key) for key in ("time", "uncertainty", "shot"))

    def track(self, line: Row) -> Track:
        """`line` is the video's own."""
        if not self._angles:
            raise PanokitError("none of its frames has a pitch and roll")
        frames = sorted(self._angles)
        angles = np.array([self._angles[frame] for frame in frames])
        length = round(number(line, "frames")) if "frames" in line else None
        is_sure = str(line.get("status", "")).lower() != "unsure"
        track = Track(np.array(frames), angles[:, :2], angles[:, 2:], length=length, sure=is_sure)
        if len(self._notes) < len(frames):
            return track
        times, uncertainties, shots = np.array([self._notes[frame] for frame in frames]).T
        return replace(track, times=times, uncertainties=uncertainties, shots=shots)
