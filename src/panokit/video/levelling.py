"""The first pass over a video, which finds its horizon."""

from functools import partial

import av

from panokit import verbs
from panokit.media import Photo
from panokit.media.spheres import ENOUGH_WIDTH
from panokit.models.model import ModelName
from panokit.steady.horizon import Horizon
from panokit.upright.tilt import Tilt
from panokit.video import Progress, frames
from panokit.video.clip import Clip, reading


def find_horizon(clip: Clip, model: ModelName, progress: Progress) -> Horizon:
    horizon = Horizon()
    with reading(clip) as reader:
        for frame in reader.frames():
            progress(reader.share_done)
            horizon.add(frames.grey(frame, clip.eyes), reader.time, partial(_tilt, frame, clip.eyes, model))
    return horizon


def _tilt(frame: av.VideoFrame, eyes: int, model: ModelName) -> Tilt:
    height = min(frame.width, ENOUGH_WIDTH) // 2
    photo = frames.as_photo(frame, (2 * height, eyes * height))
    return verbs.estimate_tilt(Photo(photo.pixels[:height], photo.metadata), model=model)
