"""A video file that is known to hold a full sphere."""

import struct
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from panokit.errors import PanokitError
from panokit.sphere.pixels import MAX_WIDTH, is_panorama
from panokit.sphere.recognise import looks_stereo, looks_unstitched
from panokit.video import frames, matroska, mp4
from panokit.video.boxes import Box, read_movie

_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
# FFmpeg's numbers for projections and stereo layouts.
_EQUIRECTANGULAR, _PARTIAL, _RECTILINEAR = 0, (2, 3), 4
_MONO, _TOP_BOTTOM = (0, 8), 2
_LOOKS = (0, 90, 15)  # range of frames; a video may open in black


@dataclass(frozen=True)
class Clip:
    path: Path
    movie: Box | None  # the index of an MP4 or MOV
    size: tuple[int, int]  # of the frames that `Reader` gives
    pixel_aspect: Fraction
    pixel_format: str
    eyes: int
    pose: tuple[float, float, float]  # yaw, pitch and roll in its tags
    light_levels: dict[str, tuple[float, ...]]  # of HDR: the mastering "display", and the "content"
    orientation: frames.Orientation  # which `Reader` undoes

    @property
    def shown_size(self) -> tuple[int, int]:
        return round(self.size[0] * self.pixel_aspect), self.size[1]

    def frame_times(self) -> Sequence[float]:
        """In seconds, without decoding. So it includes any frames before the first key frame."""
        with reading(self) as reader:
            packets = reader.container.demux(reader.picture)
            shown = (each.pts for each in packets if each.pts is not None and not each.is_discard)
            return array("d", sorted(float(pts * reader.picture.time_base) for pts in shown))


class Reader:
    """One pass over a video's packets."""

    def __init__(self, container: InputContainer, clip: Clip | None = None) -> None:
        self.container, self.clip, self.picture = container, clip, _picture(container)
        self.picture.codec_context.thread_type = "AUTO"
        self.count = 0  # frames so far
        self.time = 0.0  # of the latest, in seconds
        self._last_pts = self._next_pts = 0
        self._rate = self.picture.average_rate or self.picture.guessed_rate or 30

    @property
    def share_done(self) -> float:
        elapsed = self.time * av.time_base - (self.container.start_time or 0)
        return min(max(elapsed / (self.container.duration or float("inf")), 0), 1)

    def frames(self) -> Iterator[av.VideoFrame]:
        for packet in self.container.demux(self.picture):
            yield from self.decoded(packet)

    def decoded(self, packet: av.Packet[Any]) -> Iterator[av.VideoFrame]:
        try:
            decoded = self.picture.codec_context.decode(packet)
        except av.FFmpegError as error:
            raise PanokitError(f"damaged near {self.time:.1f} s: {(error.strerror or '').lower()}") from None
        for frame in decoded:
            if frame.is_corrupt or frame.decode_error_flags or packet.is_corrupt:
                raise PanokitError(f"damaged near {self.time:.1f} s: frame {self.count} can't be decoded")
            pts = self._next_pts if frame.pts is None else frame.pts
            pts = max(pts, self._last_pts + 1) if self.count else pts
            duration = frame.duration or round(1 / (self._rate * self.picture.time_base))
            if clip := self.clip:
                width, height = clip.size[::-1] if clip.orientation.transposed else clip.size
                frame = frames.as_shown(frame.reformat(width, height, clip.pixel_format), clip.orientation)
            frame.pts, frame.duration = pts, duration
            self._last_pts = pts
            self._next_pts, self.time = pts + duration, float(pts * self.picture.time_base)
            self.count += 1
            yield frame


@contextmanager
def reading(clip: Clip) -> Iterator[Reader]:
    with _opened(clip.path, clip.movie is not None) as container:
        yield Reader(container, clip)


def open_clip(path: Path) -> Clip:
    """Refuses what is damaged, flat or not equirectangular."""
    movie = _index(path)
    with _opened(path, movie is not None) as container:
        reader = Reader(container)
        stream, looks = reader.picture, islice(reader.frames(), *_LOOKS)
        tags, codec = stream.codec_context.coded_side_data, stream.codec_context
        projection, *pose = (
            struct.unpack_from("4i", tags["spherical"]) if "spherical" in tags else (None, 0, 0, 0)
        )
        if movie and b"mshp" in mp4.entry(mp4.source_track(movie, stream.id)).data:
            projection = -1
        _check_projection(projection)
        if (longest := max(codec.width, codec.height)) > MAX_WIDTH:
            raise PanokitError(f"too large: it is {longest} pixels wide, and the limit is {MAX_WIDTH}")
        if (first := next(looks, None)) is None:
            raise PanokitError("damaged: no frame can be decoded")
        if first.interlaced_frame:
            raise PanokitError("interlaced video: export it as progressive")
        # Matroska has no flag for rotation, so FFmpeg reads one from the pose.
        orientation = frames.Orientation() if any(pose) and not movie else frames.Orientation.of(first)
        pixel_format = frames.planar(first.format, orientation.transposed)
        size, ratio = (first.width, first.height), stream.sample_aspect_ratio
        aspect = Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(1)
        if orientation.transposed:
            size, aspect = size[::-1], 1 / aspect
        shown = (
            frames.as_shown(frame.reformat(format=pixel_format), orientation)
            for frame in chain([first], looks)
        )
        yaw, pitch, roll = (angle / 65536 for angle in pose)
        return Clip(
            path=path,
            movie=movie,
            size=size,
            pixel_aspect=aspect,
            pixel_format=pixel_format,
            eyes=_eyes(
                tags.get("stereo_3d"), projection is not None, (round(size[0] * aspect), size[1]), shown
            ),
            pose=(yaw, pitch, roll),
            light_levels=_light_levels(tags, first),
            orientation=orientation,
        )


def _index(path: Path) -> Box | None:
    with path.open("rb") as file:
        start = file.read(8)
        if start[4:] in _FIRST_BOXES:
            return read_movie(file)[0]
        if not start.startswith(matroska.SIGNATURE):
            raise PanokitError("not an MP4, MOV, MKV or WebM video" if start else "the file is empty")
        matroska.check_whole(file)
    return None


@contextmanager
def _opened(path: Path, is_mp4: bool) -> Iterator[InputContainer]:
    # With an open file and a named format, FFmpeg takes no name for an address and no file for a playlist.
    with path.open("rb") as file:
        try:
            container = av.open(file, "r", "mov" if is_mp4 else "matroska", buffer_size=1 << 18)
        except av.FFmpegError as error:
            raise PanokitError(f"damaged: {(error.strerror or '').lower()}") from None
        with container:
            yield container


def _picture(container: InputContainer) -> VideoStream:
    streams = [
        stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic
    ]
    if not streams:
        raise PanokitError("it has no video track")
    if not (streams := [stream for stream in streams if stream.codec_context]):
        raise PanokitError("its video is in a codec that can't be read; export it as H.264, HEVC or ProRes")
    return max(streams, key=lambda stream: stream.codec_context.width)


def _check_projection(projection: int | None) -> None:
    if projection in _PARTIAL:
        raise PanokitError("not a full sphere: its tags say that it is cropped, as 180° video is")
    if projection == _RECTILINEAR:
        raise PanokitError("not a 360° video: its tags say that it is flat")
    if projection not in (None, _EQUIRECTANGULAR):
        raise PanokitError("its tags give a cube, mesh or fisheye projection; export it as equirectangular")


def _eyes(
    stereo_tag: bytes | None,
    is_tagged: bool,
    shown: tuple[int, int],
    looks: Iterator[av.VideoFrame],
) -> int:
    """Tags decide, then the shape as shown, and the pixels only where those leave doubt."""
    width, height = shown
    is_wide, is_square = is_panorama(width, height), height % 2 == 0 and is_panorama(width, height // 2)
    layout, is_swapped = struct.unpack_from("2i", stereo_tag) if stereo_tag else (None, 0)
    if layout not in (None, *_MONO, _TOP_BOTTOM) or (layout == _TOP_BOTTOM and is_swapped):
        raise PanokitError("its stereo isn't top-bottom with the left eye on top; export it so")
    if layout == _TOP_BOTTOM and (is_tagged or is_wide or is_square):
        return 2
    smalls = (frames.as_photo(frame, (256, 256) if is_square else (384, 192)).pixels for frame in looks)
    if layout is None and is_square and any(map(looks_stereo, smalls)):
        return 2
    if is_wide and not is_tagged and looks_unstitched(next(smalls)):
        raise PanokitError(
            "two fisheye pictures, not a panorama yet: stitch it first, in the camera maker's app"
        )
    if is_tagged or is_wide:
        return 1
    raise PanokitError(
        f"not a 360° video: it is {width}x{height} with no spherical tags, and a full sphere is 2:1"
    )


def _light_levels(tags: Mapping[Any, bytes], first: av.VideoFrame) -> dict[str, tuple[float, ...]]:
    """x and y of red, green, blue and white, and the least and most cd/m²; the content's peak and mean."""

    def found(in_container: str, in_frame: str) -> bytes:
        return tags.get(in_container) or bytes(first.side_data.get(in_frame) or b"")

    levels: dict[str, tuple[float, ...]] = {}
    if display := found("mastering_display_metadata", "MASTERING_DISPLAY_METADATA"):
        terms = struct.unpack_from("20i", display)
        values = tuple(top / (bottom or 1) for top, bottom in zip(terms[::2], terms[1::2], strict=True))
        if min(values) >= 0 and max(values[:8]) <= 1 and max(values) < 100_000:
            levels["display"] = values
    if content := found("content_light_level", "CONTENT_LIGHT_LEVEL"):
        levels["content"] = tuple(min(value, 0xFFFF) for value in struct.unpack_from("2I", content))
    return levels
