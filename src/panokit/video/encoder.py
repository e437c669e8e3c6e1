"""Encodes frames as the input's were: the same codec, depth, colour tags and times."""

import os
from typing import NamedTuple

import av
import numpy as np
from av.container import OutputContainer
from av.video.format import VideoFormat

from panokit.errors import PanokitError
from panokit.video import frames, mp4
from panokit.video.clip import Clip, Reader

DEFAULT_QUALITY = 90
_QUALITIES = (1, DEFAULT_QUALITY, 100)


class _Recipe(NamedTuple):
    name: str  # of FFmpeg's encoder
    factors: tuple[int, ...]  # its CRF at each of those qualities
    options: dict[str, str]


_ENCODERS = {
    "h264": _Recipe("libx264", (45, 18, 8), {"preset": "faster"}),
    "hevc": _Recipe("libx265", (45, 20, 8), {"preset": "veryfast", "x265-params": "log-level=none"}),
    "vp9": _Recipe("libvpx-vp9", (60, 24, 8), {"b": "0", "cpu-used": "4", "row-mt": "1"}),
    "av1": _Recipe("libsvtav1", (60, 24, 8), {"preset": "9"}),
    "prores": _Recipe("prores_ks", (), {}),
    "ffv1": _Recipe("ffv1", (), {}),
}
_CODECS = {
    "mp4": ("h264", "hevc", "av1", "vp9"),
    "mov": ("h264", "hevc", "prores"),
    "matroska": tuple(_ENCODERS),
    "webm": ("vp9", "av1"),
}
_FOR_EDITING = ("dnxhd", "cfhd")  # ProRes stands in for these
_PRORES_PROFILES = ("apco", "apcs", "apcn", "apch", "ap4h", "ap4x")
_COLOUR_TAGS = ("color_range", "color_primaries", "color_trc", "colorspace", "chroma_sample_location")


def settings(codec: str, quality: int | None = None) -> tuple[str, dict[str, str]]:
    """The encoder's name, and its options."""
    name, factors, options = _ENCODERS[codec]
    if factors:
        options = options | {"crf": str(round(np.interp(quality or DEFAULT_QUALITY, _QUALITIES, factors)))}
    return name, options


class Encoder:
    def __init__(self, output: OutputContainer, reader: Reader, clip: Clip, quality: int | None) -> None:
        source, self._output = reader.picture, output
        decoder = source.codec_context
        codec = decoder.codec.canonical_name
        codec, pixel_format = _chosen("prores" if codec in _FOR_EDITING else codec, clip, output.format.name)
        self.drops_alpha = _has_alpha(clip.pixel_format) and not _has_alpha(pixel_format)
        name, options = settings(codec, quality)
        if codec == "prores" and decoder.codec_tag in _PRORES_PROFILES:
            options = options | {"profile": str(_PRORES_PROFILES.index(decoder.codec_tag))}
        if codec == "hevc":
            options = options | {"x265-params": options["x265-params"] + _x265_light_levels(clip)}
        os.environ.setdefault("SVT_LOG", "1")  # errors only
        stream = output.add_stream(name, source.average_rate or source.guessed_rate or 30, options)
        assert isinstance(stream, av.VideoStream)
        self.stream, encoder = stream, stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt = clip.size, pixel_format
        encoder.time_base = stream.time_base = source.time_base
        encoder.thread_type, encoder.bit_rate = "AUTO", 0
        if source.sample_aspect_ratio:
            encoder.sample_aspect_ratio = clip.pixel_aspect
        for tag in _COLOUR_TAGS:
            setattr(encoder, tag, getattr(decoder, tag))
        if VideoFormat(clip.pixel_format).is_rgb and not VideoFormat(pixel_format).is_rgb:
            encoder.colorspace, encoder.color_range = frames.BT709, frames.LIMITED_RANGE
        if codec == "hevc" and output.format.name in ("mp4", "mov"):
            encoder.codec_tag = "hvc1"  # Apple's players refuse the other one
        self._durations: dict[int | None, int] = {}
        end = mp4.track_end(clip.movie, mp4.source_track(clip.movie, source.id)) if clip.movie else (0, 0)
        self._end, self._slack = (seconds / float(source.time_base) for seconds in end)

    def add(self, frame: av.VideoFrame, like: av.VideoFrame) -> None:
        """Encode a frame, at the time of `like`."""
        encoder = self.stream.codec_context
        if frame.format.name != encoder.pix_fmt:
            frame = frame.reformat(
                format=encoder.pix_fmt, dst_colorspace=encoder.colorspace, dst_color_range=encoder.color_range
            )
        frame.pts, frame.duration, frame.time_base = like.pts, like.duration, encoder.time_base
        frame.pict_type = av.video.frame.PictureType.NONE
        self._durations[like.pts] = like.duration
        self._encode(frame)

    def close(self) -> None:
        if (last := next(reversed(self._durations), None)) is not None and last < self._end:
            # MP4 stores durations in the order of decoding, so the last frame may have come with another's.
            missing = self._end - last - self._durations[last]
            self._durations[last] += round(missing) if abs(missing) > self._slack else 0
        self._encode(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self.stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts, packet.duration or 0)
            self._output.mux(packet)


def _chosen(codec: str, clip: Clip, container: str) -> tuple[str, str]:
    """The input's codec and pixel format if the container takes them. Depth is the last thing to go."""
    format, allowed = VideoFormat(clip.pixel_format), _CODECS[container]
    is_deep, is_odd = frames.bits(format) > 8, any(side % 2 for side in clip.size)
    if codec == "prores" and codec in allowed:
        opaque = "yuv422p10le" if _is_halved(format.name) else "yuv444p10le"
        return codec, "yuva444p10le" if _has_alpha(format.name) else opaque
    full, halved = ("yuv444p10le", "yuv420p10le") if is_deep else ("yuv444p", "yuv420p")
    plain = [halved] if _is_halved(format.name) and not is_odd else [full, halved]
    for pixel_format in (format.name, *plain):
        for each in sorted(allowed, key=lambda each: (each != codec, is_deep and each == "h264")):
            # Codecs for editing, and RGB, are only for what came in that way.
            is_usual = each == codec or (_ENCODERS[each].factors and not VideoFormat(pixel_format).is_rgb)
            if is_usual and _takes(each, pixel_format, is_odd):
                return each, pixel_format
    raise PanokitError(f"no encoder here writes {clip.pixel_format} in this format; try .mkv")


def _takes(codec: str, pixel_format: str, is_odd: bool) -> bool:
    name = _ENCODERS[codec].name
    if name not in av.codecs_available or (is_odd and codec in ("h264", "hevc") and _is_halved(pixel_format)):
        return False
    return any(format.name == pixel_format for format in av.Codec(name, "w").video_formats or ())


def _is_halved(pixel_format: str) -> bool:
    return VideoFormat(pixel_format).chroma_width(4) < 4


def _has_alpha(pixel_format: str) -> bool:
    return any(component.is_alpha for component in VideoFormat(pixel_format).components)


def _x265_light_levels(clip: Clip) -> str:
    text = ""
    if display := clip.light_levels.get("display"):
        red, green, blue, white = (
            tuple(round(v * 50_000) for v in display[at : at + 2]) for at in range(0, 8, 2)
        )
        nits = round(display[9] * 10_000), round(display[8] * 10_000)
        text += f":master-display=G{green}B{blue}R{red}WP{white}L{nits}".replace(" ", "")
    if content := clip.light_levels.get("content"):
        text += f":max-cll={content[0]},{content[1]}"
    return text
