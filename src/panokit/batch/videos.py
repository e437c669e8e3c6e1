"""What each operation does to a video."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from panokit.batch.operations import Apply, Level, Refuse, Restyle, Rotate, look_of
from panokit.batch.outcome import Outcome
from panokit.batch.progress import progress
from panokit.errors import PanokitError
from panokit.steady.track import Track
from panokit.turns import Turn
from panokit.upright.tilt import Tilt
from panokit.video.verbs import FIRST_PASS, estimate_track, level_video, open_video, restyle_video

if TYPE_CHECKING:
    from panokit.video.clip import Clip

_ONE_AT_A_TIME = threading.Lock()  # a video takes every core, and its encoder much memory
_UNDECODABLE = 1000  # frames that a cut may have left before the first key frame


def estimate_video(model: str, source: Path) -> Outcome:
    with _working_on(source) as clip:
        return _levelled(clip, model, until=1)


def convert_video(operation: object, source: Path, target: Path) -> Outcome:
    if isinstance(operation, Refuse):
        return operation(source, target)
    if not isinstance(operation, Level | Rotate | Restyle | Apply):
        raise PanokitError("a video, and this command takes only pictures")
    with _working_on(source) as clip:
        outcome = _decided(operation, clip)
        if isinstance(operation, Apply) and outcome.track:  # writing checks exactly, but only at its end
            outcome.track.check_fits(len(clip.frame_times()), _UNDECODABLE)
        shown = partial(progress, start=FIRST_PASS if outcome.track else 0)
        if look := look_of(operation):
            turn = outcome.turn or Turn()
            dropped = restyle_video(
                clip,
                target,
                **look.arguments(),
                tilt=outcome.track or (Track.constant(turn.rotation) if turn != Turn() else None),
                interpolation=outcome.interpolation,
                quality=operation.quality,
                progress=shown,
            )
        else:
            dropped = level_video(
                clip,
                target,
                outcome.track or Track.constant((outcome.turn or Turn()).rotation),
                interpolation=outcome.interpolation,
                quality=operation.quality,
                progress=shown,
            )
        return replace(outcome, output=target, dropped=dropped, look=look)


def _decided(operation: Level | Rotate | Restyle | Apply, clip: "Clip") -> Outcome:
    """The turn of the whole video, or the track of its frames."""
    match operation:
        case Level(tags_only=True) | Apply(line=Outcome(tags_only=True)):
            raise PanokitError("a video can't be levelled by tags alone; leave out --tags-only")
        case Level(tilt=None, from_tags=False):
            found = _levelled(clip, operation.model, operation.smooth_heading, operation.force)
            return replace(found, interpolation=operation.interpolation)
        case Level():
            if not (operation.tilt or any(clip.pose)):
                raise PanokitError("its tags have no pose; leave out --from-tags to estimate the tilt")
            tilt = operation.tilt or Tilt(*clip.pose[1:])
            return Outcome(clip.path, tilt=tilt, turn=Turn(tilt), interpolation=operation.interpolation)
        case Rotate():
            turn = Turn(None, operation.yaw, operation.pitch, operation.roll)
            return Outcome(clip.path, turn=turn, interpolation=operation.interpolation)
        case Restyle():
            return (
                _levelled(clip, operation.leveller) if operation.leveller else Outcome(clip.path, turn=Turn())
            )
        case Apply(line=line, invert=False):
            return replace(line, file=clip.path)
        case Apply(line=line):
            back, track = line.turn and line.turn.inverse(), line.track and line.track.inverse()
            return Outcome(clip.path, turn=back, track=track, interpolation=line.interpolation)


def _levelled(
    clip: "Clip", model: str, smoothing: float = 0, force: bool = False, until: float = FIRST_PASS
) -> Outcome:
    shown = partial(progress, stop=until)
    track = estimate_track(clip, model=model, force=force, smooth_heading=smoothing, progress=shown)
    return Outcome(clip.path, "ok" if track.sure else "unsure", track=track)


@contextmanager
def _working_on(source: Path) -> Iterator["Clip"]:
    with _ONE_AT_A_TIME:
        progress(0)
        yield open_video(source)
