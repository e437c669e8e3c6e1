"""The tracks that travel with the picture: sound, telemetry, subtitles and attachments."""

import io
import math
from collections.abc import Callable
from typing import Any

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer
from av.stream import Disposition, Stream

from panokit.errors import PanokitError
from panokit.video import mp4
from panokit.video.boxes import Box
from panokit.video.clip import Clip, Reader
from panokit.video.sound import Sound

_REWRITTEN = (b"tmcd", b"text")  # FFmpeg makes these anew, from the time code and the chapters
_CAMM_ORIENTATION = bytes(4)  # how such a sample starts
_STALE_TAGS = (
    "encoder",
    "duration",
    "bps",
    "number_of_",
    "_statistics_",
    "stereo_mode",
    "major_brand",
    "minor_version",
    "compatible_brands",
    "spherical-video",
)


def carry_tags(source: dict[str, str], target: dict[str, str]) -> None:
    target.update({key: text for key, text in source.items() if not key.lower().startswith(_STALE_TAGS)})


def fits(stream: Stream, container: str) -> bool:
    """Whether the container takes the track as it is. Only trying tells."""
    try:
        with av.open(io.BytesIO(), "w", container) as trial:
            trial.add_stream_from_template(stream, opaque=True)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


class Passengers:
    def __init__(
        self,
        reader: Reader,
        clip: Clip,
        output: OutputContainer,
        rotation_at: Callable[[float], np.ndarray] | None,
    ) -> None:
        """`rotation_at` gives the picture's turn at a time, if it turns."""
        self._output, self._rotation_at = output, rotation_at
        self._is_mp4 = output.format.name in ("mp4", "mov")
        self._copies: dict[int, Stream] = {}
        self._sounds: dict[int, Sound] = {}
        self._motion_tracks: set[int] = set()
        self.dropped: list[str] = []
        self.ambisonic_boxes: dict[int, Box] = {}  # by place in the output
        self.data_tracks: dict[int, Box] = {}
        for stream in reader.container.streams:
            if stream.index != reader.picture.index:
                track = mp4.source_track(clip.movie, stream.id) if clip.movie else Box(b"trak")
                if added := self._added(stream, track):
                    carry_tags(stream.metadata, added.metadata)
                    added.disposition = stream.disposition

    def add(self, packet: av.Packet[Any]) -> None:
        if sound := self._sounds.get(packet.stream_index):
            sound.add(packet)
        elif packet.size and (stream := self._copies.get(packet.stream_index)):
            if packet.stream_index in self._motion_tracks and bytes(packet).startswith(_CAMM_ORIENTATION):
                packet.update(bytes(packet.size))  # players would turn the picture by it again
                self._drop("the camera orientation in the camm track")
            packet.stream = stream
            self._output.mux(packet)

    def close(self) -> None:
        for sound in self._sounds.values():
            sound.close()

    def _added(self, stream: Stream, track: Box) -> Stream | None:
        kind = mp4.entry(track).kind
        if isinstance(stream, AudioStream) and stream.codec_context:
            return self._sound(stream, track)
        if stream.type == "data" and kind in _REWRITTEN:
            return None
        if stream.type == "data" and kind and self._is_mp4:
            # FFmpeg writes only GoPro's kind, so each goes as that, and gets its own description back later.
            added = self._copies[stream.index] = self._output.add_data_stream("bin_data")
            added.time_base, self.data_tracks[added.index] = stream.time_base, track
            if kind == b"camm" and self._rotation_at:
                self._motion_tracks.add(stream.index)
            return added
        if stream.type != "video" and fits(stream, self._output.format.name):
            return self._copied(stream)
        name = kind.decode("latin-1").strip() if stream.type == "data" else stream.name
        is_cover = stream.disposition & Disposition.attached_pic
        self._drop(
            "cover picture" if is_cover else f"{stream.type} track {stream.index} ({name or 'unknown'})"
        )
        return None

    def _sound(self, stream: AudioStream, track: Box) -> Stream:
        box, layout = mp4.ambisonic_box(track), stream.codec_context.layout
        channels = layout.nb_channels
        components = mp4.channel_map(box) if box else []
        if not box and layout.name.startswith("ambisonic"):
            components = list(range(math.isqrt(channels) ** 2))
        count = len(components)
        if sorted(components) != list(range(math.isqrt(count) ** 2)) or count > channels:
            raise PanokitError(f"damaged: the ambisonic tag doesn't fit its {channels} channels of sound")
        keeps_tag = self._is_mp4 or not count or (not box and stream.codec_context.name == "opus")
        if not (count > 1 and self._rotation_at) and keeps_tag and fits(stream, self._output.format.name):
            added = self._copied(stream)
        else:
            sound = self._sounds[stream.index] = Sound(stream, self._output, components, self._rotation_at)
            added, box = sound.stream, None
            if not count:
                self._drop(
                    f"audio track {stream.index} as {stream.codec_context.name} (it was encoded again)"
                )
        if count:
            self.ambisonic_boxes[added.index] = box or mp4.new_ambisonic_box(count, channels)
        return added

    def _copied(self, stream: Stream) -> Stream:
        added = self._copies[stream.index] = self._output.add_stream_from_template(stream, opaque=True)
        return added

    def _drop(self, name: str) -> None:
        if name not in self.dropped:
            self.dropped.append(name)
