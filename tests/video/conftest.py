import json
import shutil
import subprocess
from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest


def write(
    path,
    pictures,
    *,
    times=None,
    pixel_format="yuv420p",
    sound=None,
    codec=None,
    telemetry=False,
    container=None,
    **tags,
):
    """`times` are milliseconds. `sound` is a codec, a layout and (channels, samples) at 48 kHz."""
    times = times or range(0, 40 * len(pictures), 40)
    with av.open(str(path), "w", container_options=container) as output:
        output.metadata["com.example.lens"] = "wide"
        output.metadata["creation_time"] = "2024-05-06T07:08:09.000000Z"
        codec = codec or ("libvpx-vp9" if path.suffix == ".webm" else "libx264")
        options = {"x265-params": "log-level=none"} if codec == "libx265" else {}
        stream = output.add_stream(codec, 25, ({"crf": "12"} if codec.startswith("lib") else {}) | options)
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt, encoder.time_base = pixel_format, Fraction(1, 1000)
        for name, value in tags.items():
            setattr(encoder, name, value)
        audio = sound and output.add_stream(sound[0], 48_000, layout=sound[1])
        data = telemetry and output.add_data_stream("bin_data")
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = time, encoder.time_base
            output.mux(stream.encode(frame))
            if data:
                packet = av.Packet(telemetry + time.to_bytes(12))
                packet.stream, packet.time_base = data, encoder.time_base
                packet.pts, packet.dts, packet.duration = time, time, 40
                output.mux(packet)
        output.mux(stream.encode())
        if audio:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(sound[2], np.float32), "fltp", sound[1])
            frame.sample_rate, frame.pts = 48_000, 0
            output.mux([*audio.encode(frame), *audio.encode()])
    return path


def pictures(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def times(path):
    with av.open(str(path)) as container:
        return [round(frame.time, 4) for frame in container.decode(video=0)]


def packets(path, **track):
    with av.open(str(path)) as container:
        return [(bytes(p), round(float(p.pts * p.time_base), 3)) for p in container.demux(**track) if p.size]


def samples(path):
    with av.open(str(path)) as container:
        floats = av.AudioResampler("fltp")
        return np.hstack(
            [part.to_ndarray() for f in container.decode(audio=0) for part in floats.resample(f)]
        )


def probe(path):
    """What an independent reader finds."""
    if not shutil.which("ffprobe"):
        pytest.skip("needs ffprobe")
    command = ["ffprobe", "-v", "error", "-show_streams", "-show_format", "-of", "json", path]
    found = subprocess.run(command, capture_output=True, check=True, text=True)
    assert not found.stderr
    found = json.loads(found.stdout)
    for stream in found["streams"]:
        stream["side"] = {
            key: value for side in stream.get("side_data_list", ()) for key, value in side.items()
        }
    return found


@pytest.fixture(scope="session")
def clips():
    return SimpleNamespace(
        write=write, pictures=pictures, times=times, packets=packets, samples=samples, probe=probe
    )


@pytest.fixture(scope="session")
def small(panoramas):
    return cv2.GaussianBlur(cv2.resize(panoramas["city"], (128, 64), interpolation=cv2.INTER_AREA), (0, 0), 1)
