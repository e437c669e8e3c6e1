from pathlib import Path

import numpy as np
import pytest

import panokit


def difference(first, second):
    return np.abs(first.astype(float) - second).mean()


def test_the_calls_give_what_the_commands_give(cli, clips, small):
    clips.write(Path("in.mp4"), [panokit.rotate(small, pitch=5 * index) for index in range(3)])
    shares = []
    track = panokit.estimate_track("in.mp4", force=True, progress=shares.append)
    assert (track.sure, track.tilts.shape, len(shares)) == (True, (3, 2), 3)
    assert panokit.level_video("in.mp4", "level.mp4", track) == ()
    panokit.rotate_video("in.mp4", "rotate.mp4", 30, roll=10)
    panokit.restyle_video("in.mp4", "restyle.mp4", "fog", seed=2)
    commands = {"level": ["--force"], "rotate": ["--yaw", 30, "--roll", 10]}
    for verb, options in (commands | {"restyle": ["--style", "fog", "--seed", 2]}).items():
        assert cli(verb, "in.mp4", "-o", f"cli-{verb}.mp4", *options).status == 0
        assert Path(f"cli-{verb}.mp4").read_bytes() == Path(f"{verb}.mp4").read_bytes()


def test_a_given_tilt_is_undone(tmp_path, clips, small):
    source = clips.write(tmp_path / "in.mp4", [panokit.rotate(small, pitch=20, roll=-10)] * 2)
    panokit.level_video(source, tmp_path / "out.mkv", panokit.Tilt(20, -10))
    assert difference(clips.pictures(tmp_path / "out.mkv")[0], small) < 3.5


def test_a_doubtful_video_gives_a_warning(tmp_path, clips, small):
    source = clips.write(tmp_path / "in.mp4", [0 * small] * 2)
    with pytest.warns(panokit.UnsureTiltWarning):
        panokit.level_video(source, tmp_path / "out.mp4")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: panokit.level_video("in.mp4", "out.jpg"), "ends in one of"),
        (lambda: panokit.level_video("in.mp4", "out.mp4", (3, 4)), "Tilt"),
        (lambda: panokit.level_video("in.mp4", Path("in.mp4").absolute()), "is the input"),
        (lambda: panokit.restyle_video("in.mp4", "in.mp4"), "is the input"),
        (lambda: panokit.rotate_video("in.mp4", "out.mp4", quality=0), "quality"),
        (lambda: panokit.restyle_video("in.mp4", "out.mp4", strength=2), "strength"),
        (lambda: panokit.estimate_track("in.mp4", smooth_heading=-1), "seconds"),
        (lambda: panokit.estimate_track("absent.mp4"), "^absent.mp4: no such file"),
    ],
)
def test_wrong_arguments_are_named(cli, clips, small, call, cause):
    clips.write(Path("in.mp4"), [small])
    with pytest.raises(panokit.PanokitError, match=cause):
        call()
    assert [path.name for path in Path().iterdir()] == ["in.mp4"]


def test_a_stop_at_the_very_end_leaves_no_output(cli, clips, small):
    def stop(share):
        if share == 1:
            raise KeyboardInterrupt

    clips.write(Path("in.mp4"), [small] * 2)
    with pytest.raises(KeyboardInterrupt):
        panokit.rotate_video("in.mp4", "out.mp4", 5, progress=stop)
    assert [path.name for path in Path().iterdir()] == ["in.mp4"]
