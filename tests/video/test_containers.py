import json
import struct
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

import panokit
from panokit.sphere.rotations import rotation_matrix
from panokit.video import mp4
from panokit.video.ambisonics import mixing
from panokit.video.boxes import read_movie

TONE = 0.3 * np.sin(np.arange(14_400) * 0.06)
UNEVEN = [0, 40, 70, 150, 190, 200, 290]


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_a_turn_keeps_times_sound_and_tags(cli, clips, small, suffix):
    sound = "libopus" if suffix == ".webm" else "aac", "stereo", [TONE, -TONE]
    source = clips.write(Path(f"in{suffix}"), [small] * 7, times=UNEVEN, sound=sound)
    result = cli("rotate", source, "-o", f"out{suffix}", "--yaw", 40, "--pitch", 25)
    assert (result.status, result.err) == (0, "")
    target = Path(f"out{suffix}")
    assert difference(clips.pictures(target)[-1], panokit.rotate(small, 40, 25)) < 3.5
    assert clips.times(target) == clips.times(source)
    assert clips.packets(target, audio=0) == clips.packets(source, audio=0)
    before, after = clips.probe(source), clips.probe(target)
    side = after["streams"][0]["side"]
    assert (side["projection"], side["yaw"], side["pitch"], side["roll"]) == ("equirectangular", 0, 0, 0)
    assert after["format"]["duration"] == before["format"]["duration"]
    assert after["format"]["tags"]["creation_time"] == before["format"]["tags"]["creation_time"]


@pytest.mark.parametrize(
    ("codec", "target"), [("libx265", "out.mp4"), ("libx264", "out.mkv"), ("libx264", "out.webm")]
)
def test_depth_and_colour_tags_survive(cli, clips, small, codec, target):
    tags = {"color_primaries": 9, "color_trc": 18, "colorspace": 9, "color_range": 1}
    clips.write(Path("in.mp4"), [small] * 2, pixel_format="yuv420p10le", codec=codec, **tags)
    levels = {
        "display": (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329, 0.005, 1000),
        "content": (900, 300),
    }
    mp4.finish(Path("in.mp4"), 1, (0, 0, 0), levels, {}, {}, None)
    result = cli("rotate", "in.mp4", "-o", target, "--roll", 30)
    assert (result.status, result.err) == (0, "")
    stream = clips.probe(target)["streams"][0]
    found = [stream[key] for key in ("pix_fmt", "color_primaries", "color_transfer", "color_space")]
    assert found == ["yuv420p10le", "bt2020", "arib-std-b67", "bt2020nc"]
    side = stream["side"]
    assert (float(Fraction(side["red_x"])), Fraction(side["max_luminance"])) == (pytest.approx(0.68), 1000)
    assert side["max_content"] == 900


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_each_eye_turns_on_its_own(cli, clips, small, suffix):
    eyes = [small, np.roll(small, 1, 1)]
    squeezed = np.vstack(eyes)[:, ::2]
    clips.write(Path("in.mp4"), [np.vstack(eyes)] * 2)
    clips.write(Path("narrow.mp4"), [squeezed] * 2, sample_aspect_ratio=Fraction(2))
    assert cli("rotate", "in.mp4", "-o", f"out{suffix}", "--pitch", 30).status == 0
    expected = np.vstack([panokit.rotate(eye, pitch=30) for eye in eyes])
    assert difference(clips.pictures(f"out{suffix}")[0], expected) < 3.5
    assert cli("rotate", "narrow.mp4", "-o", f"thin{suffix}", "--pitch", 30).status == 0
    stream = clips.probe(f"thin{suffix}")["streams"][0]
    assert (stream["side"]["type"], stream["display_aspect_ratio"]) == ("top and bottom", "1:1")


@pytest.mark.parametrize(
    ("codec", "channels", "target"),
    [
        ("aac", (0, 1, 2, 3), "out.mp4"),
        ("pcm_s16le", (0, 3, 1, 2), "out.mov"),
        ("aac", (0, 1, 2, 3), "out.webm"),
    ],
)
def test_ambisonic_sound_turns_with_the_picture(cli, clips, small, codec, channels, target):
    ahead = np.array([TONE, 0 * TONE, 0 * TONE, TONE])  # W, Y (left), Z, X (ahead)
    source = clips.write(Path("in.mov"), [small] * 7, sound=(codec, "4.0", ahead[list(channels)]))
    box = mp4.new_ambisonic_box(4, 4)
    box.data = box.data[:12] + struct.pack(">4I", *channels)
    mp4.finish(source, 1, (0, 0, 0), {}, {1: box}, {}, None)
    assert cli("rotate", source, "-o", target, "--yaw", 90).status == 0
    heard = clips.samples(target)[:, 2000:12_000]
    gains = heard @ heard[0] / (heard[0] @ heard[0])
    assert gains == pytest.approx([1, 1, 0, 0], abs=0.05)  # having turned right, we hear it on the left
    assert target.endswith("webm") or bytes(mp4.new_ambisonic_box(4, 4)) in Path(target).read_bytes()
    assert cli("rotate", target, "-o", f"back-{target}", "--yaw", -90, "--pitch", -90).status == 0
    heard = clips.samples(f"back-{target}")[:, 2000:12_000]
    assert heard @ heard[0] / (heard[0] @ heard[0]) == pytest.approx([1, 0, 1, 0], abs=0.08)


def test_sound_follows_each_frame_s_turn(cli, clips, small):
    source = clips.write(
        Path("in.mov"), [small] * 7, sound=("pcm_s16le", "4.0", [TONE, 0 * TONE, 0 * TONE, TONE])
    )
    mp4.finish(source, 1, (0, 0, 0), {}, {1: mp4.new_ambisonic_box(4, 4)}, {}, None)
    Path("turns.csv").write_text("file,frame,rotate_yaw\nin.mov,0,0\nin.mov,6,90\n")
    assert cli("apply", "turns.csv", "-o", "out.mov").status == 0
    yaws = np.radians(np.minimum(np.arange(len(TONE)) / 48_000 / 0.24, 1) * 90)
    assert np.abs(clips.samples("out.mov")[1] - TONE * np.sin(yaws)).max() < 0.01


def test_higher_orders_turn_without_changing_loudness():
    first, second = rotation_matrix(20, 50, -70), rotation_matrix(-100, 10, 30)
    assert mixing(first, 3) @ mixing(first, 3).T == pytest.approx(np.eye(16), abs=1e-9)
    assert mixing(first @ second, 3) == pytest.approx(mixing(first, 3) @ mixing(second, 3), abs=1e-9)


def test_telemetry_is_kept_or_named(cli, clips, small):
    source = clips.write(Path("in.mp4"), [small] * 3, telemetry=b"DEVC")
    with source.open("r+b") as file:
        movie, start = read_movie(file)
        movie.find(b"udta").data += b"\0\0\0\x10GPMFsettings"
        file.seek(start)
        file.write(bytes(movie))
    Path("street.mp4").write_bytes(source.read_bytes().replace(b"gpmd", b"camm"))
    for name, tag in (("in.mp4", "gpmd"), ("street.mp4", "camm")):
        assert cli("rotate", name, "-o", f"{tag}.mp4", "--yaw", 5).status == 0
        assert clips.packets(f"{tag}.mp4", data=0) == clips.packets(source, data=0)
        assert clips.probe(f"{tag}.mp4")["streams"][1]["codec_tag_string"] == tag
    assert b"GPMFsettings" in Path("gpmd.mp4").read_bytes()
    result = cli("rotate", source, "-o", "out.mkv", "--yaw", 5, "--json")
    assert json.loads(result.out)["dropped"] == ["data track 1 (gpmd)"]
    assert "gpmd" in result.err


def test_a_tagged_pose_is_undone_and_zeroed(cli, clips, small):
    source = clips.write(Path("in.mp4"), [panokit.rotate(small, pitch=20, roll=-10)] * 2)
    mp4.finish(source, 1, (0, 20, -10), {}, {}, {}, None)
    assert cli("level", source, "-o", "out.mp4", "--from-tags").status == 0
    assert difference(clips.pictures("out.mp4")[0], small) < 3.5
    assert clips.probe("out.mp4")["streams"][0]["side"]["pitch"] == 0


@pytest.mark.parametrize("target", ["out.mp4", "out.mkv"])
def test_no_turn_copies_the_picture(cli, clips, small, target):
    source = clips.write(Path("in.mp4"), [small] * 3)
    mp4.finish(source, 1, (0, 20, 0), {}, {}, {}, None)
    assert cli("rotate", source, "-o", target).status == 0
    assert clips.packets(target, video=0) == clips.packets(source, video=0)
    side = clips.probe(target)["streams"][0]["side"]
    assert (side["projection"], side["pitch"]) == ("equirectangular", 0)


def test_bad_videos_get_one_line_and_no_output(cli, clips, small):
    Path("in").mkdir()
    noisy = list(np.random.default_rng(0).integers(0, 255, (6, 64, 128, 3), np.uint8))
    whole, matroska = (clips.write(Path(name), noisy).read_bytes() for name in ("a.mp4", "a.mkv"))
    middle = len(whole) // 2
    clips.write(Path("in/flat.mp4"), [small[:54, :96]] * 2)
    clips.write(Path("in/square.mp4"), [small[:, :64]] * 2)
    clips.write(Path("in/good.mp4"), [small] * 2)
    files = {
        "cut.mp4": whole[:middle],
        "cut.mkv": matroska[:middle],
        "hole.mp4": whole[:middle] + bytes(9000) + whole[middle + 9000 :],
        "hole.mkv": matroska[:middle] + bytes(9000) + matroska[middle + 9000 :],
        "text.mov": b"not a video",
        "empty.webm": b"",
    }
    for name, data in files.items():
        Path("in", name).write_bytes(data)
    result = cli("rotate", "in", "-o", "out", "--yaw", 5, "--json")
    causes = {
        Path(line["file"]).name: line.get("error", "") for line in map(json.loads, result.out.splitlines())
    }
    assert result.status == 1
    assert [path.name for path in Path("out").iterdir()] == ["good.mp4"]
    assert all(causes[name].startswith("damaged") for name in files if name.startswith(("cut", "hole")))
    assert all(causes[name].startswith("not a 360° video") for name in ("flat.mp4", "square.mp4"))
    assert len(result.err.splitlines()) == len(causes)
    for target in ("out.jpg", "out.avi"):
        assert cli("rotate", "in/good.mp4", "-o", target).status == 2


def test_a_hole_between_key_frames_is_damage(cli, clips, small):
    source = clips.write(Path("in.mkv"), [small] * 6, codec="mjpeg", pixel_format="yuvj420p")
    with av.open(str(source)) as container:
        place = list(container.demux())[3].pos
    data = source.read_bytes()
    source.write_bytes(data[: place - 3] + bytes(20) + data[place + 17 :])
    assert "damaged" in cli("rotate", source, "-o", "out.mkv", "--yaw", 5).err


def test_rgb_video_keeps_its_colours(cli, clips, small):
    clips.write(Path("in.mov"), [small] * 2, codec="png", pixel_format="rgb24")
    assert cli("rotate", "in.mov", "-o", "out.mp4", "--yaw", 45, "--quality", 100).status == 0
    assert difference(clips.pictures("out.mp4")[0], panokit.rotate(small, 45)) < 1.5


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((-1, 0, 0, -1), lambda picture: picture[::-1, ::-1]),
        ((-1, 0, 0, 1), lambda picture: picture[:, ::-1]),
        ((0, 1, -1, 0), np.rot90),
        ((0, -1, 1, 0), lambda picture: np.rot90(picture, -1)),
    ],
)
def test_frames_are_taken_as_players_show_them(cli, clips, small, matrix, stored):
    source = clips.write(Path("in.mp4"), [stored(small)] * 2, pixel_format="yuv422p")
    with source.open("r+b") as file:
        movie, start = read_movie(file)
        header, (a, b, c, d) = movie.find(b"trak", b"tkhd"), (term << 16 for term in matrix)
        header.data = header.data[:40] + struct.pack(">5i", a, b, 0, c, d) + header.data[60:]
        file.seek(start)
        file.write(bytes(movie))
    assert cli("rotate", source, "-o", "out.mp4").status == 0
    assert difference(clips.pictures("out.mp4")[0], small) < 3.5
    assert "rotation" not in clips.probe("out.mp4")["streams"][0]["side"]


def test_a_live_recording_is_read_unless_it_is_cut_short(cli, clips, small):
    data = clips.write(Path("in.webm"), [small] * 4, container={"live": "1"}).read_bytes()
    Path("cut.webm").write_bytes(data[:-9])
    assert cli("rotate", "in.webm", "-o", "out.webm").status == 0
    assert "cut short" in cli("rotate", "cut.webm", "-o", "no.webm").err


def test_quicktime_keys_are_kept(cli, clips, small):
    clips.write(Path("in.mov"), [small] * 2, container={"movflags": "use_metadata_tags"})
    assert cli("rotate", "in.mov", "-o", "out.mov", "--yaw", 5).status == 0
    assert clips.probe("out.mov")["format"]["tags"]["com.example.lens"] == "wide"


def test_transparency_is_kept_or_named(cli, clips, small):
    clips.write(Path("in.mov"), [small] * 2, codec="prores_ks", pixel_format="yuva444p10le")
    assert cli("rotate", "in.mov", "-o", "out.mov", "--yaw", 5).err == ""
    assert clips.probe("out.mov")["streams"][0]["pix_fmt"].startswith("yuva444")
    assert "transparency" in cli("rotate", "in.mov", "-o", "out.mp4", "--yaw", 5).err
