import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panokit.errors import PanokitError
from panokit.media import Metadata, read
from panokit.media.exif import Exif
from panokit.media.xmp import Xmp
from panokit.sphere.rotations import angle_between, rotation_matrix

from .builders import jpeg, packet, resource, segment, theta_exif

YAW = rotation_matrix(30, 0, 0)


def headings(metadata):
    return Exif(metadata.exif).direction, Xmp(metadata.xmp).number("GPano:PoseHeadingDegrees")


def test_pose_comes_from_the_best_tags():
    camera = "xmlns:Camera='http://pix4d.com/camera/1.0' Camera:Pitch='1' Camera:Roll='5/2'"
    zero = {"PosePitchDegrees": 0, "PoseRollDegrees": 0}
    assert Metadata().pose is None
    assert Metadata(exif=theta_exif()).pose == (19.8, -2.3)
    assert Metadata(exif=theta_exif(), xmp=packet(**zero)).pose == (0, 0)
    assert Metadata(xmp=packet(attributes=camera, **zero)).pose == (1, 2.5)
    assert Metadata(xmp=packet(attributes=camera, PoseRollDegrees=7)).pose == (0, 7)
    assert Metadata(xmp=packet(PosePitchDegrees="NaN")).pose is None


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.tuples(*[st.integers(-180, 180)] * 3))
def test_turning_keeps_the_pose_true(angles):
    before = Metadata(xmp=packet(PoseHeadingDegrees=100, PosePitchDegrees=12, PoseRollDegrees=-121))
    after = before.turned(rotation_matrix(*angles))
    tagged = rotation_matrix(headings(after)[1], *after.pose)
    assert angle_between(tagged, rotation_matrix(100, 12, -121) @ rotation_matrix(*angles)).max() < 1e-3


def test_undoing_the_tagged_tilt_leaves_zero():
    after = Metadata(exif=theta_exif()).turned(rotation_matrix(0, 19.8, -2.3).T)
    assert after.pose == Exif(after.exif).tilt == (0, 0)
    assert headings(after) == (45, None)


def test_an_unknown_pose_stays_unknown():
    by_hand = rotation_matrix(0, -10, 3)
    assert Metadata().turned(by_hand @ YAW) == Metadata()
    assert Metadata().posed(0, 0).turned(by_hand).pose == (0, 0)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((None, None), (None, None)),
        ((345, None), (15, None)),
        ((None, 345), (None, 15)),
        ((45, 0), (75, 0)),
        ((0, 0), (30, 0)),
        ((45, 10), (75, 10)),
        ((337.5, 337.5), (7.5, 7.5)),
    ],
)
def test_a_yaw_counts_once(before, after):
    direction, heading = before
    metadata = Metadata(
        exif=b"" if direction is None else theta_exif(direction=direction),
        xmp=b"" if heading is None else packet(PoseHeadingDegrees=heading),
    ).posed(0, 0)
    assert headings(metadata.turned(YAW)) == after
    assert headings(metadata.levelled(rotation_matrix(0, 40, 30).T)) == before


def test_a_pose_is_written_within_range():
    assert Metadata().posed(100, 0).pose == (80, 180)
    assert Metadata().posed(0, 270).pose == (0, -90)
    with pytest.raises(PanokitError, match="finite"):
        Metadata().posed(np.nan, 0)


def test_other_pictures_go_only_when_pixels_change(stored):
    digest, note = b"A" * 32, "xmlns:n='http://ns.adobe.com/xmp/note/' n:HasExtendedXMP='" + "A" * 32 + "'"
    rest = packet(
        attributes="xmlns:d='http://ns.google.com/photos/1.0/depthmap/' d:Data='DEPTH' "
        "xmlns:GImage='http://ns.google.com/photos/1.0/image/' GImage:Data='EYE' "
        "xmlns:GAudio='http://ns.google.com/photos/1.0/audio/' GAudio:Data='SOUND'"
    )
    extension = b"http://ns.adobe.com/xmp/extension/\0" + digest + len(rest).to_bytes(4) + bytes(4) + rest
    photoshop = b"Photoshop 3.0\0" + resource(0x040C, b"old") + resource(0x0404, b"words")
    data = jpeg(segment(0xE1, extension), segment(0xED, photoshop), xmp=packet(attributes=note))
    metadata = read(stored(data + b"sensor data")).metadata
    for same in (metadata.levelled(np.eye(3)), metadata.turned(np.eye(3)), metadata.posed(1, 2)):
        assert same.dropped == () and b"DEPTH" in same.xmp and same.extras == metadata.extras
    for changed in (metadata.levelled(rotation_matrix(0, 1, 0)), metadata.turned(YAW), metadata.restyled()):
        assert changed.dropped == ("trailer", "depth map", "XMP image", "Photoshop thumbnail")
        assert Xmp(changed.xmp).text("GAudio:Data") == "SOUND"
        assert b"DEPTH" not in changed.xmp and b"EYE" not in changed.xmp
        assert changed.iptc == resource(0x0404, b"words")


def test_restyling_keeps_the_pose_and_ends_a_palette():
    restyled = Metadata(exif=theta_exif(), palette=bytes(4)).restyled()
    assert restyled == Metadata(exif=theta_exif())


@pytest.mark.parametrize(
    "xmp",
    [
        packet(PosePitchDegrees=19.8)[:-60],
        packet("<a>&</a>", PosePitchDegrees=19.8),
        packet("<a>" * 2000 + "</a>" * 2000, PosePitchDegrees=19.8),
        b'<!DOCTYPE x [<!ENTITY e "19.8">]>' + packet(PosePitchDegrees="&e;"),
    ],
    ids=["cut", "unescaped", "deep", "entity"],
)
def test_damaged_tags_never_keep_a_stale_pose(xmp):
    metadata = Metadata(xmp=xmp, exif=b"??" + theta_exif()[2:])
    assert metadata.pose is None
    for changed in (metadata.levelled(np.eye(3)), metadata.turned(YAW)):
        assert changed.dropped == ("damaged EXIF", "damaged XMP")
        assert changed.exif == b"" and b"19.8" not in changed.xmp


def test_every_copy_of_a_pose_is_updated(stored):
    second = segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet(PosePitchDegrees="19,8") + bytes(9))
    metadata = read(stored(jpeg(second, xmp=packet(PosePitchDegrees=19.8)))).metadata.levelled(np.eye(3))
    assert metadata.dropped == () and b"19.8" not in metadata.xmp and b"19,8" not in metadata.xmp
