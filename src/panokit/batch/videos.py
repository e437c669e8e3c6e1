"""What each operation does to a video."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from panokit.batch.operations import Apply, Level, Refuse, Restyle, Rotate
from panokit.batch.outcome import Outcome
from panokit.batch.progress import progress
from panokit.errors import PanokitError
from panokit.media import srgb_colours
from panokit.media.atomic import naming
from panokit.models.model import load_model
from panokit.steady.track import Track
from panokit.style.lighting import find_lighting
from panokit.turns import Turn
from panokit.upright.tilt import Tilt

if TYPE_CHECKING:
    from panokit.video.clip import Clip

_FIRST_PASS = 0.2  # of the time
_ONE_AT_A_TIME = threading.Lock()  # a video takes every core, and its encoder much memory


def estimate_video(model: str, source: Path) -> Outcome:
    with _working_on(source) as clip:
        return _levelled(clip, model, until=1)


def convert_video(operation: object, source: Path, target: Path) -> Outcome:
    if isinstance(operation, Refuse):
        return operation(source, target)
    if not isinstance(operation, Level | Rotate | Restyle | Apply):
        raise PanokitError("a video, and this command takes only pictures")
    with _working_on(source) as clip:
        from panokit.video.restyling import Restyler
        from panokit.video.writing import write_video

        outcome, restyler = _decided(operation, clip), None
        track: Track | None = outcome.track or Track.constant((outcome.turn or Turn()).rotation)
        if isinstance(operation, Restyle):
            model, example = load_model(operation.style, "style"), operation.example()
            like = srgb_colours(example) if example else None
            find = partial(find_lighting, model=model, seed=operation.seed, like=like)
            restyler = Restyler(lambda pixels: find(pixels).faded(operation.strength), clip.eyes)
            track = outcome.track
        shown = partial(progress, start=_FIRST_PASS if outcome.track else 0)
        dropped = write_video(clip, target, track, restyler, outcome.interpolation, operation.quality, shown)
        return replace(outcome, output=target, dropped=dropped)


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
    clip: "Clip", model: str, smoothing: float = 0, force: bool = False, until: float = _FIRST_PASS
) -> Outcome:
    from panokit.video.levelling import find_horizon

    track, is_sure = find_horizon(clip, model, partial(progress, stop=until)).track(smoothing, force)
    return Outcome(clip.path, "ok" if is_sure else "unsure", track=track)


@contextmanager
def _working_on(source: Path) -> Iterator["Clip"]:
    if not find_spec("av"):
        raise PanokitError(
            "video needs the video extra; in panokit's source folder, run: pip install '.[video]'"
        )
    from panokit.video.clip import open_clip

    with _ONE_AT_A_TIME, naming(source):
        progress(0)
        yield open_clip(source)
