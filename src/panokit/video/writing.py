"""Streams a video into a new file, turning and recolouring its frames on the way."""

from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

import av
import numpy as np
from av.container import OutputContainer

from panokit.errors import PanokitError
from panokit.media.atomic import drafting
from panokit.sphere.sampler import Interpolation
from panokit.steady.track import Track
from panokit.video import CONTAINERS, Progress, frames, matroska, mp4
from panokit.video.clip import Clip, Reader, reading
from panokit.video.encoder import Encoder
from panokit.video.passengers import Passengers, carry_tags, fits


@dataclass(frozen=True)
class Edit:
    """What happens to each frame."""

    track: Track | None  # with one, the pose in the tags is zeroed
    recolour: Callable[[av.VideoFrame, float], av.VideoFrame] | None  # takes a frame and its time
    interpolation: Interpolation
    quality: int | None


def write_video(clip: Clip, target: Path, edit: Edit, progress: Progress) -> tuple[str, ...]:
    """Returns the names of what the new file lacks."""
    container = CONTAINERS[target.suffix.lower()]
    is_mp4, pose = container in ("mp4", "mov"), (0.0, 0.0, 0.0) if edit.track else clip.pose
    with drafting(target) as draft:
        with reading(clip) as reader, draft.open("w+b") as file, _muxing(file, container) as output:
            carry_tags(reader.container.metadata, output.metadata)
            output.set_chapters(reader.container.chapters())
            picture = _Picture(reader, clip, output, edit, progress)
            if not is_mp4:
                picture.stream.metadata["title"] = matroska.PLACEHOLDER
            rotation_at = _rotation_at(clip, picture.track) if picture.track else None
            passengers = Passengers(reader, clip, output, rotation_at)
            for packet in reader.container.demux():
                (picture if packet.stream_index == reader.picture.index else passengers).add(packet)
            picture.close()
            passengers.close()
            if edit.track:
                edit.track.check_fits(reader.count)
            name, duration = reader.picture.metadata.get("title", ""), reader.container.duration
        dropped = passengers.dropped + picture.dropped
        if is_mp4:
            sounds, data = passengers.ambisonic_boxes, passengers.data_tracks
            dropped += mp4.finish(draft, clip.eyes, pose, clip.light_levels, sounds, data, clip.movie)
        else:
            seconds = duration / av.time_base if duration and not clip.movie else None
            matroska.finish(draft, clip.shown_size, clip.eyes, pose, clip.light_levels, name, seconds)
        progress(1)  # the encoder's last frames take seconds, during which the work may have been stopped
    return tuple(dropped)


class _Picture:
    """The picture's track: encoded anew or, where no pixel changes, copied."""

    def __init__(
        self, reader: Reader, clip: Clip, output: OutputContainer, edit: Edit, progress: Progress
    ) -> None:
        self._reader, self._eyes, self._output = reader, clip.eyes, output
        self._edit, self._progress = edit, progress
        self.track = edit.track if edit.track and edit.track.moves else None
        changes = self.track or edit.recolour or edit.quality or clip.orientation != frames.Orientation()
        is_copied = not changes and fits(reader.picture, output.format.name)
        encoder = self._encoder = None if is_copied else Encoder(output, reader, clip, edit.quality)
        self.stream = (
            encoder.stream if encoder else output.add_stream_from_template(reader.picture, opaque=True)
        )
        self.dropped = ["transparency"] if encoder and encoder.drops_alpha else []
        carry_tags(reader.picture.metadata, self.stream.metadata)

    def add(self, packet: av.Packet[Any]) -> None:
        for frame in self._reader.decoded(packet):  # even a copy is decoded, to find damage
            self._progress(self._reader.share_done)
            if self._encoder:
                self._encoder.add(self._edited(frame), like=frame)
        if packet.size and not self._encoder:
            packet.stream = self.stream
            self._output.mux(packet)

    def close(self) -> None:
        if self._encoder:
            self._encoder.close()

    def _edited(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self.track:
            rotation = self.track.rotation(self._reader.count - 1).T
            frame = frames.turned(frame, self._eyes, rotation, self._edit.interpolation)
        return self._edit.recolour(frame, self._reader.time) if self._edit.recolour else frame


def _rotation_at(clip: Clip, track: Track) -> Callable[[float], np.ndarray]:
    """The turn at any time. Sound may be stored ahead of its frames, so their times are read first."""
    frame_times = cache(clip.frame_times)

    def rotation(time: float) -> np.ndarray:
        if len(track.frames) == 1:
            return track.rotation(0)
        start = max(bisect(frame_times(), time) - 1, 0)
        pair = frame_times()[start : start + 2]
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
