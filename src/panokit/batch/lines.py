"""What a report's line asks for, now that someone may have edited it.

`status`, the angles and the look are there to be edited. `up` and `rotation` are a record of what was done,
which shows whether the angles were.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from panokit.batch.frame_lines import ROTATE_KEYS, FrameLines
from panokit.batch.looks import Look
from panokit.batch.outcome import Outcome, Status
from panokit.batch.tables import Row, file_name, number
from panokit.errors import PanokitError
from panokit.sphere.rotations import rotation_angles
from panokit.sphere.sampler import Interpolation
from panokit.turns import Turn
from panokit.upright.tilt import Tilt

_SAME = 1e-6  # between unit vectors; other programs keep fewer digits
_IDENTITY = np.eye(3)
_STATUSES, _INTERPOLATIONS = get_args(Status), get_args(Interpolation)


def outcome_of(line: Row, frames: FrameLines | None = None) -> Outcome:
    """`frames` are the lines of a video's frames, if it has any."""
    written = _as_written(line)
    return _with_track(written, line, frames) if frames else _with_turn(written, line)


def _as_written(line: Row) -> Outcome:
    if "yaw" in line:
        raise PanokitError("a tilt has no yaw; to turn the heading, call it rotate_yaw")
    if "status" not in line and not file_name(line).suffix:
        raise PanokitError(f"{line['file']} is not a picture's name; delete a line of totals or notes")
    look, tags_only = Look.of(line), _word(line, "tags_only", ("yes", "no", "true", "false"), "no")
    return Outcome(
        file_name(line),
        _word(line, "status", _STATUSES, "ok"),
        _tilt(line),
        file_name(line, "output") if "output" in line else None,
        tags_only=tags_only in ("yes", "true") and not look,  # a style needs level pixels
        interpolation=_word(line, "interpolation", _INTERPOLATIONS, "cubic"),
        companions=tuple(map(Path, _texts(line, "companions"))),
        companion_files=tuple(map(Path, _texts(line, "companion_files"))),
        dropped=_texts(line, "dropped"),
        error=str(line["error"]) if "error" in line else None,
        look=look,
    )


def _with_track(written: Outcome, line: Row, frames: FrameLines) -> Outcome:
    if written.tilt or line.keys() & ROTATE_KEYS:
        raise PanokitError("both the video and its frames have angles; clear its own, or delete their lines")
    if frames.looks - {written.look}:
        raise PanokitError("a video has one look; give it on the video's own line, which has no frame")
    track = frames.track(line)
    status: Status = "unsure" if written.status == "unsure" else "ok"
    edited = line.get("checksum", track.checksum) != track.checksum
    return replace(written, status=status, track=track, error=None, edited=edited)


def _with_turn(written: Outcome, line: Row) -> Outcome:
    yaw, pitch, roll = (number(line, key) if key in line else 0.0 for key in ROTATE_KEYS)
    rotate, status, tilt = Turn(None, yaw, pitch, roll), written.status, written.tilt
    up, rotation = _array(line, "up", (3,)), _array(line, "rotation", (3, 3))
    if tilt:
        status, tilt, correction = _levelling(status, tilt, up, rotation, rotate)
        turn = rotate if written.tags_only else Turn(correction, yaw, pitch, roll)
    elif line.keys() & ROTATE_KEYS:
        status, turn = "ok", rotate
    elif rotation is not None:
        turn = _turn_of(rotation)
    elif written.look and status != "failed":
        turn = Turn()
    else:
        return replace(written, status="failed", error=written.error or "its line has no angles")
    if written.tags_only and any(rotate.angles):
        raise PanokitError("tags_only moves no pixel, so it can't go with a rotation; clear one of them")
    edited = rotation is not None and not _same(rotation, turn.rotation)
    return replace(written, status=status, tilt=tilt, turn=turn, error=None, edited=edited)


def _levelling(
    status: Status, tilt: Tilt, up: np.ndarray | None, rotation: np.ndarray | None, rotate: Turn
) -> tuple[Status, Tilt, Tilt | None]:
    """The line's status and tilt as they now stand, and the tilt to undo."""
    tilted, rotates = tilt.rotation, any(rotate.angles)
    was_typed = status != "unsure" if up is None else not _same(up, tilted[2])
    if was_typed:
        exact = Tilt(tilt.pitch, tilt.roll)
        return "ok", exact, exact
    if status != "ok":
        return "unsure", tilt, None
    if rotation is None:  # only estimated
        return "ok", tilt, tilt.correction(force=True) if tilt.uncertainty else tilt
    if _same(rotation, _IDENTITY) or (rotates and _same(rotation, rotate.rotation)):
        return "ok", tilt, tilt.correction(force=True)  # negligible, or doubtful and since accepted
    if not rotates and not _same(rotation, tilted):
        raise PanokitError("rotation disagrees with pitch, roll and up; delete it, or those three")
    return "ok", tilt, tilt


def _tilt(line: Row) -> Tilt | None:
    if not line.keys() & {"pitch", "roll", "up"}:
        return None
    uncertainty = number(line, "uncertainty") if "uncertainty" in line else 0.0
    return Tilt(number(line, "pitch"), number(line, "roll"), uncertainty)


def _turn_of(rotation: np.ndarray) -> Turn:
    turn = Turn(None, *rotation_angles(rotation.T))
    if not np.allclose(turn.rotation, rotation, rtol=0, atol=2e-3):
        raise PanokitError("rotation is not a rotation matrix")
    return turn


def _same(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.abs(first - second).max() <= _SAME)  # several times as fast as np.allclose


def _word(line: Row, key: str, words: Sequence[str], default: str) -> Any:
    if (word := str(line.get(key, default)).strip().lower()) not in words:
        raise PanokitError(f"{key} is one of {', '.join(words)}, not {line[key]!r}")
    return word


def _listed(line: Row, key: str) -> Any:
    """A CSV cell holds a list as JSON."""
    return json.loads(line[key]) if isinstance(line[key], str) else line[key]


def _texts(line: Row, key: str) -> tuple[str, ...]:
    try:
        return tuple(map(str, _listed(line, key))) if key in line else ()
    except (TypeError, ValueError):
        raise PanokitError(f"{key} is a list, not {line[key]!r}") from None


def _array(line: Row, key: str, shape: tuple[int, ...]) -> np.ndarray | None:
    try:
        return np.asarray_chkfinite(_listed(line, key), np.float64).reshape(shape) if key in line else None
    except (TypeError, ValueError):
        raise PanokitError(f"{key} is {'x'.join(map(str, shape))} numbers, not {line[key]!r}") from None
