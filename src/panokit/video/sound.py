"""Sound that can't be copied: it turns with the picture, or its codec doesn't fit the new container."""

import math
from collections.abc import Callable, Sequence

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer

from panokit.video.ambisonics import mixing

_BITS_A_CHANNEL = 96_000  # a second, at least; it is encoded a second time
_BLOCK = 512  # samples between exact rotations


def _encoding(source: AudioStream, output: OutputContainer, is_ambisonic: bool) -> tuple[str, str]:
    """The encoder and the channel layout."""
    decoder, container = source.codec_context, output.format.name
    codec, layout, channels = decoder.codec.canonical_name, decoder.layout.name, decoder.layout.nb_channels
    if is_ambisonic and layout.startswith("ambisonic"):
        layout = {4: "4.0", 6: "6.0"}.get(channels, layout)
    elif layout == f"{channels} channels":
        layout = f"{channels}c"  # the usual one for that many
    # Matroska has no tag for ambisonics but Opus's own.
    if (
        container == "webm"
        or (container == "matroska" and is_ambisonic)
        or (codec, container) == ("opus", "mp4")
    ):
        order = math.isqrt(channels) - 1
        locked = "+stereo" if channels > (order + 1) ** 2 else ""
        return "libopus", f"ambisonic {order}{locked}" if is_ambisonic else layout.removesuffix("(side)")
    is_lossless = codec.startswith("pcm_") or codec in ("flac", "alac")
    return codec if is_lossless and codec in output.supported_codecs else "aac", layout


class Sound:
    """Decodes a track, turns it if it is ambisonic, and encodes it again."""

    def __init__(
        self,
        source: AudioStream,
        output: OutputContainer,
        components: Sequence[int],
        rotation_at: Callable[[float], np.ndarray] | None,
    ) -> None:
        """`components` has the ACN number of each of the leading channels."""
        self._output, self._components = output, list(components)
        self._rotation_at = rotation_at or (lambda time: np.eye(3))
        decoder = source.codec_context
        name, self._layout = _encoding(source, output, bool(components))
        is_ambisonic_opus = name == "libopus" and bool(components)
        options = {"mapping_family": "2"} if is_ambisonic_opus else {}
        rate = 48_000 if name == "libopus" else decoder.sample_rate
        stream = output.add_stream(name, rate, options, layout=self._layout)
        assert isinstance(stream, AudioStream)
        self.stream = stream
        if name in ("aac", "libopus"):
            channels = decoder.layout.nb_channels
            stream.codec_context.bit_rate = (
                int(np.clip((decoder.bit_rate or 0) / channels, _BITS_A_CHANNEL, 192_000)) * channels
            )
        elif name in ("flac", "alac") and decoder.bits_per_raw_sample > 16:
            stream.codec_context.format = "s32" if name == "flac" else "s32p"
        self._floats = av.AudioResampler("dblp")

    def add(self, packet: av.Packet[AudioStream]) -> None:
        for frame in (part for decoded in packet.decode() for part in self._floats.resample(decoded)):
            samples = frame.to_ndarray().copy()
            if self._components:
                self._turn(samples, frame.time or 0.0, frame.sample_rate)
            result = av.AudioFrame.from_ndarray(samples, "dblp", self._layout)
            result.sample_rate, result.pts, result.time_base = frame.sample_rate, frame.pts, frame.time_base
            self._output.mux(self.stream.encode(result))

    def close(self) -> None:
        self._output.mux(self.stream.encode(None))

    def _turn(self, samples: np.ndarray, start: float, rate: int) -> None:
        """The mix changes with every sample, since steps would click. The result is in ACN order."""
        count = len(self._components)
        order = math.isqrt(count) - 1
        field = samples[np.argsort(self._components)]
        after = mixing(self._rotation_at(start), order)
        for first in range(0, field.shape[1], _BLOCK):
            block = field[:, first : first + _BLOCK]
            length = block.shape[1]
            before, after = after, mixing(self._rotation_at(start + (first + length) / rate), order)
            share = np.arange(length) / length
            samples[:count, first : first + length] = (1 - share) * (before @ block) + share * (after @ block)
