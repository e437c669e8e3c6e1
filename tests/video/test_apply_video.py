from pathlib import Path

import numpy as np
import pytest

from panokit import PanokitError, Track, read_report
from panokit.batch.job import Job
from panokit.batch.ledger import Ledger
from panokit.batch.operations import Apply
from panokit.batch.outcome import Outcome


@pytest.mark.parametrize("levelling", [(), ("--level",)])
def test_apply_repeats_a_look(cli, clips, small, levelling):
    clips.write(Path("in.mp4"), [small] * 2)
    cli("restyle", "in.mp4", "-o", "out.mp4", "--style", "fog", "--seed", 2, "--report", "r.csv", *levelling)
    assert cli("apply", "r.csv", "-o", "again.mp4").status == 0
    assert Path("again.mp4").read_bytes() == Path("out.mp4").read_bytes()


def test_a_styled_video_is_turned_with_its_interpolation(cli, clips, small):
    clips.write(Path("in.mp4"), [small])
    Path("r.csv").write_text("file,pitch,roll,style\nin.mp4,10,0,fog\n")
    for kind in "cubic", "nearest":
        assert cli("apply", "r.csv", "-o", f"{kind}.mp4", "--interpolation", kind).status == 0
    assert Path("cubic.mp4").read_bytes() != Path("nearest.mp4").read_bytes()


def test_a_style_on_a_frame_must_be_the_videos(tmp_path):
    report, frames = tmp_path / "r.csv", "file,frame,pitch,roll,style\nin.mp4,0,5,0,fog\n"
    report.write_text(frames + "in.mp4,,,,fog\n")
    assert read_report(report)[0].look.style == "fog"
    report.write_text(frames)
    with pytest.raises(PanokitError, match="one look"):
        read_report(report)


def test_resuming_notices_an_edit_in_the_middle_of_a_long_track(cli):
    ledger, video, premises = Ledger(Path()), Path("in.mp4"), set()
    for pitch in 1, 2:
        track = Track(np.arange(2000), np.zeros((2000, 2)), np.zeros((2000, 3)))
        track.tilts[1000, 0] = pitch
        premises.add(ledger.premises(Job(Apply(Outcome(video, track=track)), video, Path("out.mp4"))))
    ledger.close()
    assert len(premises) == 2
