"""Whatever the bytes, the answer is a result or a one-line error."""

import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from panokit.errors import PanokitError
from panokit.media import Metadata, Photo, read, write, write_retagged
from panokit.media.photoshop import without_thumbnails
from panokit.media.xmp import Xmp
from panokit.sphere.rotations import rotation_matrix

from .builders import chunk, crop, jpeg, packet, png, resource, saved, scene, theta_exif, ultra_hdr
from .samples import damage, every_format

quick = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
TURN = rotation_matrix(10, 20, 30)
XMP = packet(PosePitchDegrees=3, PoseHeadingDegrees=45, **crop(256, 128, 128, 64))
SAMPLES = every_format()
FILES = {
    "camera.jpg": jpeg(exif=theta_exif(), xmp=XMP),
    "progressive.jpg": jpeg(progressive=True),
    "gain map.jpg": ultra_hdr()[0],
    "plain.png": saved(scene(32, 16), "PNG"),
}


@st.composite
def damaged(draw, original, reach=None):
    data = bytearray(original)
    for _ in range(draw(st.integers(1, 4))):
        at, patch = draw(st.integers(0, reach or len(original))), draw(st.binary(max_size=4))
        data[at : at + draw(st.sampled_from([len(patch), len(patch), 0, 40]))] = patch
    return bytes(data)


def survives(path, capfd):
    copy = path.with_stem("copy")
    try:
        photo = read(path)
    except PanokitError as error:
        assert str(error).startswith(f"{path}: ") and "\n" not in str(error)
        photo = None
    else:
        write_retagged(path, copy, lambda metadata: metadata.posed(1, 2))
        assert read(copy).metadata.pose == (1, 2)
        np.testing.assert_array_equal(read(copy).pixels, photo.pixels)
        write(copy, Photo(photo.pixels, photo.metadata.turned(TURN)))
        assert read(copy).pixels.shape == photo.pixels.shape
    assert capfd.readouterr() == ("", "")
    return photo


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_of_every_format(stored, capfd, name):
    data, random = SAMPLES[name], np.random.default_rng(0)
    whole = read(stored(data, name)).pixels
    for harmed, is_cut in [(data[:-20], True), *(damage(data, random) for _ in range(32))]:
        photo = survives(stored(harmed, name), capfd)
        assert not is_cut or photo is None or np.array_equal(photo.pixels, whole)


@pytest.mark.parametrize("name", FILES)
@quick
@given(data=st.data())
def test_damaged_files(stored, capfd, name, data):
    survives(stored(data.draw(damaged(FILES[name])), name), capfd)


@pytest.mark.parametrize("name", ["camera.jpg", "progressive.jpg", "plain.png"])
@quick
@given(data=st.data())
def test_no_truncated_file_passes(stored, name, data):
    with pytest.raises(PanokitError):
        read(stored(FILES[name][: data.draw(st.integers(0, len(FILES[name]) - 1))]))


@quick
@given(
    kind=st.sampled_from([b"iTXt", b"zTXt", b"tEXt", b"iCCP", b"eXIf", b"tRNS", b"PLTE", b"IDAT", b"IHDR"]),
    keyword=st.sampled_from([b"", b"XML:com.adobe.xmp\0", b"Raw profile type iptc\0", b"Comment\0"]),
    content=st.binary(max_size=12) | st.binary(max_size=12).map(lambda text: b"\0" + zlib.compress(text)),
    colour=st.sampled_from([0, 3]),
)
def test_odd_png_chunks_with_good_checksums(stored, capfd, kind, keyword, content, colour):
    chunks = chunk(b"PLTE", bytes(3)), chunk(kind, keyword + content)
    survives(stored(png(4, 2, 8, colour, b"\0\1\2\3\4" * 2, *chunks), "in.png"), capfd)


@quick
@given(exif=damaged(theta_exif(), reach=400), xmp=damaged(XMP))
def test_damaged_tags_still_level(tmp_path, exif, xmp):
    write(tmp_path / "out.jpg", Photo(scene(), Metadata(exif=exif, xmp=xmp).turned(TURN).levelled(TURN)))
    metadata = read(tmp_path / "out.jpg").metadata
    assert metadata.pose == (0, 0) and Metadata(exif=metadata.exif).pose in (None, (0, 0))


@quick
@given(st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" \t\r\n")))
def test_any_text_survives_in_xmp(text):
    xmp = Xmp(XMP)
    xmp.set("xmp:Label", text)
    xmp.set("GPano:ProjectionType", text)
    again = Xmp(xmp.packet())
    assert again.text("xmp:Label") == again.text("GPano:ProjectionType") == text.strip()
    ElementTree.fromstring(xmp.packet())


@quick
@given(damaged(resource(0x0404, b"words") + resource(0x040C, b"old")))
def test_damaged_photoshop_resources_never_grow(resources):
    assert len(without_thumbnails(resources)) <= len(resources)
