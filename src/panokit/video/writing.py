"""Streams a video into a new file, turning and recolouring its frames on the way."""

from array import array
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import OutputContainer

from panokit.errors import PanokitError
from panokit.media.atomic import drafting
from panokit.sphere.sampler import Interpolation
from panokit.steady.track import Track
from panokit.video import CONTAINERS, Progress, frames, matroska, mp4
from panokit.video.clip import Clip, reading
from panokit.video.encoder import Encoder
from panokit.video.passengers import Passengers, carry_tags, fits

Recolour = Callable[[av.VideoFrame, float], av.VideoFrame]  # takes a frame and its time


def write_video(
    clip: Clip,
    target: Path,
    track: Track | None,
    recolour: Recolour | None,
    interpolation: Interpolation,
    quality: int | None,
    progress: Progress,
) -> tuple[str, ...]:
    """With a `track`, the pose is zeroed. Returns the names of what the new file lacks."""
    container = CONTAINERS[target.suffix.lower()]
    is_mp4, turning = container in ("mp4", "mov"), track if track and track.moves else None
    pose = (0.0, 0.0, 0.0) if track else clip.pose
    with drafting(target) as draft:
        with reading(clip) as reader, draft.open("w+b") as file, _muxing(file, container) as output:
            source, encoder = reader.picture, None
            is_upright = clip.orientation == frames.Orientation()
            if turning or recolour or quality or not is_upright or not fits(source, container):
                encoder = Encoder(output, reader, clip, quality)
            picture = encoder.stream if encoder else output.add_stream_from_template(source, opaque=True)
            carry_tags(reader.container.metadata, output.metadata)
            carry_tags(source.metadata, picture.metadata)
            output.set_chapters(reader.container.chapters())
            if not is_mp4:
                picture.metadata["title"] = matroska.PLACEHOLDER
            passengers = Passengers(reader, clip, output, _rotation_at(clip, turning) if turning else None)
            for packet in reader.container.demux():
                if packet.stream_index != source.index:
                    passengers.add(packet)
                    continue
                for frame in reader.decoded(packet):  # even a copy is decoded, to find damage
                    progress(reader.share_done)
                    if encoder:
                        new = frame
                        if turning:
                            new = frames.turned(
                                new, clip.eyes, turning.rotation(reader.count - 1).T, interpolation
                            )
                        encoder.add(recolour(new, reader.time) if recolour else new, frame)
                if packet.size and not encoder:
                    packet.stream = picture
                    output.mux(packet)
            if encoder:
                encoder.add(None)
            passengers.close()
            if track:
                track.check_fits(reader.count)
            name, duration = source.metadata.get("title", ""), reader.container.duration
            seconds = duration / av.time_base if duration and not clip.movie else None
        dropped = passengers.dropped + (["transparency"] if encoder and encoder.drops_alpha else [])
        if is_mp4:
            sounds, data = passengers.ambisonic_boxes, passengers.data_tracks
            dropped += mp4.finish(draft, clip.eyes, pose, clip.light_levels, sounds, data, clip.movie)
        else:
            matroska.finish(draft, clip.shown_size, clip.eyes, pose, clip.light_levels, name, seconds)
    return tuple(dropped)


def _rotation_at(clip: Clip, track: Track) -> Callable[[float], np.ndarray]:
    """The turn at any time. Sound may be stored ahead of its frames, so their times are read first."""
    times = array("d")

    def rotation(time: float) -> np.ndarray:
        if len(track.frames) == 1:
            return track.rotation(0)
        if not times:
            with reading(clip) as reader:
                packets = reader.container.demux(reader.picture)
                shown = (each.pts for each in packets if each.pts is not None and not each.is_discard)
                times.extend(sorted(float(pts * reader.picture.time_base) for pts in shown))
        start = max(bisect(times, time) - 1, 0)
        pair = times[start : start + 2]
        return track.rotation(start + float(np.interp(time, pair, range(len(pair)))))

    return rotation


@contextmanager
def _muxing(file: BinaryIO, container: str) -> Iterator[OutputContainer]:
    # No random IDs, so that a run can be repeated byte for byte; no shift, so that times stay as they are.
    options = {"fflags": "+bitexact", "avoid_negative_ts": "disabled"}
    options |= {"write_crc32": "0"} if container == "matroska" else {}
    output = av.open(file, "w", container, container_options=options, buffer_size=1 << 18)
    try:
        yield output
    except BaseException as error:
        with suppress(av.FFmpegError, OSError):
            output.close()
        if isinstance(error, av.FFmpegError) and not isinstance(error, OSError | MemoryError):
            raise PanokitError(f"can't be converted: {error}") from error
        raise
    output.close()
