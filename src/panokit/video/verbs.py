"""What users call for videos, which go from file to file. PyAV is imported only once one is opened."""

import warnings
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from panokit.errors import PanokitError, UnsureTiltWarning, missing_extra
from panokit.media import Photo
from panokit.media.atomic import PathLike, naming
from panokit.models.model import ModelName
from panokit.sphere.rotations import rotation_matrix
from panokit.sphere.sampler import Interpolation, check_interpolation
from panokit.steady.track import Track
from panokit.style.lighting import Lighting
from panokit.upright.tilt import Tilt
from panokit.verbs import DEFAULT_LEVELLER, lighting_finder
from panokit.video import CONTAINERS, Progress, is_video

if TYPE_CHECKING:
    from panokit.video.clip import Clip

Video: TypeAlias = "PathLike | Clip"
FIRST_PASS = 0.2  # of the time that levelling takes


def _silent(share: float) -> None:
    pass


def open_video(video: Video) -> "Clip":
    """Refuses what is damaged, flat or not equirectangular."""
    if not find_spec("av"):
        raise missing_extra("video", "av")
    from panokit.video.clip import Clip, open_clip

    if isinstance(video, Clip):
        return video
    with naming(video):
        return open_clip(Path(video))


def estimate_track(
    video: Video,
    *,
    model: ModelName = DEFAULT_LEVELLER,
    force: bool = False,
    smooth_heading: float = 0,
    progress: Progress = _silent,
) -> Track:
    """The turn that levels each frame. `smooth_heading` evens out panning over that many seconds."""
    if not 0 <= smooth_heading < np.inf:
        raise PanokitError(f"smooth_heading is in seconds from 0 up, not {smooth_heading}")
    clip = open_video(video)
    from panokit.video.levelling import find_horizon

    with naming(clip.path):
        return find_horizon(clip, model, progress).track(smooth_heading, force)


def level_video(
    video: Video,
    output: PathLike,
    tilt: Tilt | Track | None = None,
    *,
    interpolation: Interpolation = "cubic",
    quality: int | None = None,
    progress: Progress = _silent,
) -> tuple[str, ...]:
    """Write the video with one tilt or a track undone. Returns the names of what the output lacks.

    Without either, the track is estimated, and a doubtful one gives an `UnsureTiltWarning`.
    """
    _check_settings(output, quality, interpolation)
    clip, start = _source(video, output), FIRST_PASS if tilt is None else 0
    if tilt is None:
        tilt = estimate_track(clip, progress=lambda share: progress(start * share))
        if not tilt.sure:
            warnings.warn("unsure of the tilt in places", UnsureTiltWarning, stacklevel=2)
    return _written(
        clip,
        output,
        _as_track(tilt),
        None,
        interpolation,
        quality,
        lambda share: progress(start + (1 - start) * share),
    )


def rotate_video(
    video: Video,
    output: PathLike,
    yaw: float = 0,
    pitch: float = 0,
    roll: float = 0,
    *,
    interpolation: Interpolation = "cubic",
    quality: int | None = None,
    progress: Progress = _silent,
) -> tuple[str, ...]:
    """`rotate` for every frame, and for ambisonic sound. Returns the names of what the output lacks."""
    track = Track.constant(rotation_matrix(yaw, pitch, roll).T)
    return level_video(video, output, track, interpolation=interpolation, quality=quality, progress=progress)


def restyle_video(
    video: Video,
    output: PathLike,
    style: ModelName = "night",
    *,
    seed: int = 0,
    strength: float = 1.0,
    like: np.ndarray | Photo | None = None,
    tilt: Tilt | Track | None = None,
    interpolation: Interpolation = "cubic",
    quality: int | None = None,
    progress: Progress = _silent,
) -> tuple[str, ...]:
    """`restyle` without flicker, after undoing any `tilt`. Returns the names of what the output lacks."""
    _check_settings(output, quality, interpolation)
    track, find = None if tilt is None else _as_track(tilt), lighting_finder(style, seed, strength, like)
    return _written(_source(video, output), output, track, find, interpolation, quality, progress)


def _source(video: Video, output: PathLike) -> "Clip":
    clip = open_video(video)
    if Path(output).exists() and clip.path.samefile(output):
        raise PanokitError(f"{output}: this is the input, and inputs are never changed")
    return clip


def _written(
    clip: "Clip",
    output: PathLike,
    track: Track | None,
    find: Callable[[np.ndarray], Lighting] | None,
    interpolation: Interpolation,
    quality: int | None,
    progress: Progress,
) -> tuple[str, ...]:
    from panokit.video.restyling import Restyler
    from panokit.video.writing import Edit, write_video

    edit = Edit(track, Restyler(find, clip.eyes) if find else None, interpolation, quality)
    with naming(clip.path):
        return write_video(clip, Path(output), edit, progress)


def _as_track(tilt: Tilt | Track) -> Track:
    if not isinstance(tilt, Tilt | Track):
        raise PanokitError(f"expected a panokit.Tilt(pitch, roll) or a track, not {tilt!r}")
    return tilt if isinstance(tilt, Track) else Track.constant(tilt.rotation)


def _check_settings(output: PathLike, quality: int | None, interpolation: str) -> None:
    check_interpolation(interpolation)
    if not is_video(Path(output)):
        raise PanokitError(f"{output}: a video's name ends in one of {', '.join(CONTAINERS)}")
    if quality is not None and not 1 <= quality <= 100:
        raise PanokitError(f"quality is from 1 to 100, not {quality}")
