"""Files as other programs leave them."""

import numpy as np
import pytest

import panokit
from panokit import Photo, Tilt
from panokit.errors import PanokitError
from panokit.media import Metadata, read, read_panorama, write
from panokit.media.exif import Exif

from .builders import jpeg, noise, packet, saved, scene, segment, tags, theta_exif
from .samples import tiff


@pytest.mark.parametrize("orders", ["<>", "><"])
@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_a_maker_note_may_be_in_the_other_byte_order(tmp_path, orders, name):
    photo = Photo(scene(), Metadata(exif=theta_exif(orders[0], note_order=orders[1])))
    assert photo.metadata.pose == (19.8, -2.3)
    write(tmp_path / name, panokit.rotate(panokit.level(photo, Tilt(19.8, -2.3)), yaw=10))
    assert Exif(read(tmp_path / name).metadata.exif).tilt == (0, 0)
    (found,) = tags(tmp_path / name)
    assert (found["Ricoh:Accelerometer"], found["Ricoh:Compass"]) == ("0 0", 55)


def test_a_pose_may_have_decimal_commas():
    metadata = Metadata(xmp=packet(PosePitchDegrees="19,8", PoseRollDegrees="0,0"))
    assert metadata.pose == (19.8, 0)
    assert b"," not in metadata.posed(0, 0).xmp


def test_a_saved_selection_does_not_become_transparency(stored, tmp_path):
    import tifffile

    pixels = noise((32, 64, 4))
    photo = read(stored(tiff(pixels, photometric="rgb", extrasamples=["unspecified"]), "in.tif"))
    write(tmp_path / "a.tif", photo)
    with tifffile.TiffFile(tmp_path / "a.tif") as file:
        assert file.pages.first.extrasamples == (0,) and np.array_equal(file.asarray(), pixels)
    assert "further channels" in write(tmp_path / "a.jpg", photo)


def test_credentials_of_the_old_pixels_are_dropped(stored, tmp_path):
    photo = read(stored(jpeg(segment(0xEB, b"JP\0\1\0\0\0\1\0\0\0\x10jumbc2pa"))))
    (name,) = write(tmp_path / "a.jpg", panokit.rotate(photo, yaw=5))
    assert "credentials" in name and b"c2pa" not in (tmp_path / "a.jpg").read_bytes()


@pytest.mark.parametrize("size", [(257, 127), (512, 252), (506, 256)])
def test_small_pictures_may_be_a_few_pixels_off_too(stored, size):
    photo = read_panorama(stored(jpeg(pixels=scene(*size))))
    assert panokit.rotate(photo, pitch=5).pixels.shape[1::-1] == size


def test_unusual_subsampling_is_not_called_damage(stored):
    data = jpeg(subsampling=2).replace(b"\3\1\x22\0", b"\3\1\x42\0", 1)
    with pytest.raises(PanokitError, match="unusual chroma subsampling"):
        read(stored(data))


@pytest.mark.parametrize(("format", "tagged"), [("AVIF", False), ("AVIF", True), ("WEBP", True)])
def test_a_download_that_ends_in_zeros_is_truncated(stored, format, tagged):
    data = saved(noise((64, 128, 3)), format, **({"xmp": packet(PosePitchDegrees=3)} if tagged else {}))
    assert read(stored(data)).pixels.shape == (64, 128, 3)
    with pytest.raises(PanokitError, match="truncated"):
        read(stored(data[:-1000] + bytes(1000)))
