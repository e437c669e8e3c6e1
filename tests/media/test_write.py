import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, JpegImagePlugin

from panokit.errors import PanokitError
from panokit.media import Metadata, Photo, read, same_format, write, write_bytes, write_retagged
from panokit.sphere.rotations import rotation_matrix

from . import builders
from .builders import chunk, crop, exiftool, jpeg, packet, resource, saved, scene, segment, tags, theta_exif

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
CITY = resource(0x0404, b"\x1c\2\0\0\2\0\4" + b"\x1c\2\x5a\0\4Oslo")
CAMERA = "xmlns:Camera='http://pix4d.com/camera/1.0/' Camera:Pitch='19.8' Camera:Roll='-23/10'"
POSE = {"PoseHeadingDegrees": 0, "PosePitchDegrees": 19.8, "PoseRollDegrees": -2.3}
LEVELLING = rotation_matrix(0, 19.8, -2.3).T


def camera_file(order=">"):
    return jpeg(
        segment(0xED, b"Photoshop 3.0\0" + CITY),
        segment(0xFE, "a café".encode()),
        exif=theta_exif(order),
        xmp=packet(attributes=CAMERA, InitialViewHeadingDegrees=70, **POSE, **crop(5376, 2688, 5376, 2688)),
        icc_profile=PROFILE,
    )


def changes(before, after):
    return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}


@pytest.mark.parametrize("order", "<>")
def test_levelling_changes_only_the_checklist(stored, tmp_path, order):
    source = stored(camera_file(order))
    photo = read(source)
    write(tmp_path / "out.jpg", Photo(photo.pixels, photo.metadata.levelled(LEVELLING)))
    before, after = tags(source, tmp_path / "out.jpg")
    changed = {name.partition(":")[2]: value for name, value in changes(before, after).items()}
    assert {name: value for name, value in changed.items() if "Thumbnail" not in name} == {
        **dict.fromkeys(["PosePitchDegrees", "PoseRollDegrees", "Pitch", "Roll"], 0),
        **dict.fromkeys(["ExifImageWidth", "FullPanoWidthPixels", "CroppedAreaImageWidthPixels"], 128),
        **dict.fromkeys(["ExifImageHeight", "FullPanoHeightPixels", "CroppedAreaImageHeightPixels"], 64),
        "Accelerometer": "0 0",
    }


def test_tags_cross_to_png_and_back(stored, tmp_path):
    paths = [tmp_path / name for name in ("direct.jpg", "between.png", "back.jpeg")]
    write(paths[0], read(stored(camera_file())))
    write(paths[1], read(paths[0]))
    write(paths[2], read(paths[1]))
    direct, between, back = tags(*paths)
    for name in direct:
        if name.startswith(("XMP", "ICC", "IPTC", "Exif", "GPS", "Ricoh", "IFD0")) and "ExifTool" not in name:
            assert direct[name] == between[name] == back[name]
    assert between["IPTC:City"] == "Oslo"
    assert between["PNG:Comment"] == back["File:Comment"] == "a café"


@pytest.mark.parametrize("layout", [{}, {"after_thumbnail": b"keep"}, {"filler": 62_000}])
def test_thumbnail_shows_the_new_picture(tmp_path, layout):
    exif = theta_exif(**layout)
    write(tmp_path / "out.jpg", Photo(scene(640, 320), Metadata(exif=exif)))
    thumbnail = Image.open(io.BytesIO(exiftool("-b", "-ThumbnailImage", tmp_path / "out.jpg")))
    assert np.abs(np.asarray(thumbnail, int) - scene(160, 80)).mean() < 6
    written = read(tmp_path / "out.jpg").metadata.exif
    assert len(written) < 65_528 and layout.get("after_thumbnail", b"") in written
    assert saved(builders.noise((24, 48, 3)))[-200:] not in written


def test_a_thumbnail_with_no_room_is_removed(tmp_path):
    exif = theta_exif(after_thumbnail=b"\1" * 63_000)
    write(tmp_path / "out.jpg", Photo(builders.noise((80, 160, 3)), Metadata(exif=exif)))
    (found,) = tags(tmp_path / "out.jpg")
    assert "IFD1:ThumbnailImage" not in found and found["IFD0:Make"] == "RICOH"


@pytest.mark.parametrize("name", ["a.JPG", "a.Png"])
def test_every_panorama_is_tagged_for_string_search(tmp_path, name):
    for photo in (scene(), Photo(scene(), Metadata(xmp=packet(**crop(64, 32, 64, 32))))):
        write(tmp_path / name, photo)
        data = (tmp_path / name).read_bytes()
        assert all(f'GPano:{tag}="{value}"'.encode() in data for tag, value in crop(128, 64, 128, 64).items())
        assert b"Pose" not in data
    assert tags(tmp_path / name)[0]["ExifTool:Validate"] == "0 0 0"


def test_an_ordinary_picture_has_no_gpano(stored, tmp_path):
    write(tmp_path / "view.jpg", Photo(scene(64, 64), read(stored(camera_file())).metadata))
    assert builders.GPANO.encode() not in (tmp_path / "view.jpg").read_bytes()


def test_a_partial_sphere_stays_one(tmp_path):
    write(tmp_path / "out.jpg", Photo(scene(), Metadata(xmp=packet(**crop(1024, 512, 256, 128, 100, 50)))))
    (found,) = tags(tmp_path / "out.jpg")
    assert all(found[f"XMP-GPano:{tag}"] == value for tag, value in crop(512, 256, 128, 64, 50, 25).items())


@pytest.mark.parametrize(("quality", "subsampling"), [(60, 2), (88, 1), (100, 0)])
def test_jpeg_keeps_its_quality(stored, tmp_path, quality, subsampling):
    source = stored(jpeg(quality=quality, subsampling=subsampling))
    write(tmp_path / "same.jpg", read(source))
    write(tmp_path / "told.jpg", read(source), quality=40)
    with Image.open(source) as before, Image.open(tmp_path / "same.jpg") as after:
        assert after.quantization == before.quantization
        assert JpegImagePlugin.get_sampling(after) == subsampling
    assert read(tmp_path / "told.jpg").metadata.quality == 40


@pytest.mark.parametrize(
    "pixels",
    [
        scene().astype(np.uint16) * 257,
        scene() / 255,
        (scene() / 255).astype(np.float16),
        np.dstack([scene(), np.full((64, 128), 255, np.uint8)]),
        np.asfortranarray(scene()),
        np.frombuffer(scene().tobytes(), np.uint8).reshape(64, 128, 3),
    ],
)
def test_any_array_becomes_a_jpeg(tmp_path, pixels):
    write(tmp_path / "out.jpg", pixels)
    photo = read(tmp_path / "out.jpg")
    assert np.abs(photo.pixels.astype(int) - scene()).mean() < 1.5 and photo.metadata.quality == 95


def test_floats_are_clipped(tmp_path):
    write(tmp_path / "out.png", np.array([[-1, np.nan, 0.5, np.inf]]))
    assert read(tmp_path / "out.png").pixels.tolist() == [[0, 0, 128, 255]]


@pytest.mark.parametrize(
    ("name", "photo", "options", "cause"),
    [
        ("a.jpg", builders.noise((4, 8, 4)), {}, "transparency"),
        ("a.jpg", Photo(np.zeros((4, 8), np.uint8), Metadata(palette=bytes(4))), {}, "label map"),
        ("a.gif", scene(), {}, r"\.jpg, \.jpeg, .*\.png"),
        ("a.jpg", scene(), {"quality": 0}, "quality"),
        ("a.png", np.zeros((4, 8, 5), np.uint8), {}, "5 channels"),
        ("a.png", np.zeros((4, 8), int), {}, "int64"),
        ("a.png", np.zeros((0, 8), np.uint8), {}, "shape"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, name, photo, options, cause):
    with pytest.raises(PanokitError, match=f"{name}: .*{cause}"):
        write(tmp_path / name, photo, **options)
    assert not list(tmp_path.iterdir())


def test_a_profile_of_another_colour_space_is_dropped(stored):
    cmyk = saved(Image.new("CMYK", (8, 8)), icc_profile=PROFILE[:16] + b"CMYK" + PROFILE[20:])
    metadata = read(stored(cmyk)).metadata
    assert metadata.icc == b"" and "ICC" in metadata.dropped[0]


def test_large_metadata_spans_segments(tmp_path):
    essay = "word " * 30_000 + "end"
    xmp = packet(f"<xmp:Label xmlns:xmp='http://ns.adobe.com/xap/1.0/'>{essay}</xmp:Label>", **POSE)
    metadata = Metadata(xmp=xmp, icc=PROFILE + builders.noise(150_000).tobytes())
    write(tmp_path / "out.jpg", Photo(scene(), metadata))
    assert tags(tmp_path / "out.jpg")[0]["XMP-xmp:Label"] == essay
    again = read(tmp_path / "out.jpg").metadata
    assert again.icc == metadata.icc and essay.encode() in again.xmp and again.pose == (19.8, -2.3)
    assert b"GPano:ProjectionType" in (tmp_path / "out.jpg").read_bytes()[:2000]


def test_write_bytes_creates_and_replaces(tmp_path):
    path = tmp_path / "new" / "folders" / ("x" * 250)
    write_bytes(path, b"old")
    write_bytes(path, b"new")
    (tmp_path / "ordinary").touch()
    assert path.read_bytes() == b"new" and list(path.parent.iterdir()) == [path]
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    for target, cause in ((tmp_path, "a folder"), (path / "below", "not a folder")):
        with pytest.raises(PanokitError, match=cause):
            write_bytes(target, b"")


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_nothing(stored, tmp_path, monkeypatch, fault):
    path = stored(b"old")

    def half_written(self, data):
        self.write_text("half")
        raise fault

    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises((KeyboardInterrupt, PanokitError)):
        write_bytes(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


def test_retagging_keeps_image_data_and_orientation(stored, tmp_path):
    data = jpeg(pixels=scene(64, 128), exif=theta_exif(orientation=6), progressive=True) + b"trailer"
    source, target = stored(data), tmp_path / "out.JPEG"
    write_retagged(source, target, lambda metadata: metadata.posed(-5, -121))
    assert target.read_bytes().endswith(data[data.rindex(b"\xff\xdb") :])
    assert changes(*tags(source, target)) == {
        **{f"XMP-GPano:{tag}": value for tag, value in crop(128, 64, 128, 64).items()},
        "XMP-GPano:PosePitchDegrees": -5,
        "XMP-GPano:PoseRollDegrees": -121,
        "Ricoh:Accelerometer": "239 -5",
    }


def test_retagging_a_png_keeps_its_other_chunks(stored, tmp_path):
    others = [chunk(b"PLTE", bytes(6)), chunk(b"bKGD", b"\1"), chunk(b"tEXt", b"Author\0me")]
    data = builders.png(4, 2, 8, 3, bytes(10), *others) + b"trailer"
    write_retagged(stored(data), tmp_path / "out.png", lambda metadata: metadata.posed(1, 2))
    assert (tmp_path / "out.png").read_bytes().endswith(data[33:])
    assert read(tmp_path / "out.png").metadata.pose == (1, 2)


def test_retagging_without_change_is_a_copy(stored, tmp_path):
    source = stored(camera_file()[:20] + b"\xff\xff" + camera_file()[20:])
    for change in (lambda m: m, lambda m: m.posed(19.8, -2.3), lambda m: m.turned(np.eye(3))):
        write_retagged(source, tmp_path / "out.jpg", change)
        assert (tmp_path / "out.jpg").read_bytes() == source.read_bytes()


def test_retagging_needs_the_same_format(stored, tmp_path):
    source = stored(jpeg(), "misnamed.png")
    assert same_format(source, "a.JPEG") and not same_format(source, "a.png") and not same_format(source, "a")
    with pytest.raises(PanokitError, match="must be a JPEG"):
        write_retagged(source, tmp_path / "out.png", lambda metadata: metadata)


def test_a_gain_map_lasts_as_long_as_the_pixels(stored, tmp_path):
    data, gain_map = builders.ultra_hdr()
    source, target = stored(data), tmp_path / "out.jpg"
    photo = read(source)
    write_retagged(source, target, lambda metadata: metadata.posed(1, 2))
    assert exiftool("-b", "-MPImage2", target) == gain_map
    write(target, Photo(photo.pixels, photo.metadata.levelled(np.eye(3))), quality=30)
    assert exiftool("-b", "-MPImage2", target) == gain_map

    levelled = photo.metadata.levelled(LEVELLING)
    assert levelled.dropped == ("MPF images", "trailer", "gain map")
    for path, metadata in ((target, levelled), (tmp_path / "out.png", photo.metadata)):
        write(path, Photo(photo.pixels, metadata))
        assert not any(part in path.read_bytes() for part in (b"MPF\0", b"hdrgm:", gain_map))


@pytest.mark.parametrize("subsampling", ["444", "422", "420", "440", "411", "grey"])
def test_a_jpeg_coded_in_bands_has_the_same_pixels(tmp_path, monkeypatch, panoramas, subsampling):
    pixels = panoramas["city"][:333, :205]
    tags = Metadata(subsampling=None if subsampling == "grey" else subsampling)
    photo = Photo(pixels[..., 0] if subsampling == "grey" else pixels, tags)
    write(tmp_path / "whole.jpg", photo)
    monkeypatch.setattr("panokit.media.jpeg._BAND_PIXELS", 8000)
    write(tmp_path / "bands.jpg", photo)
    assert b"\xff\xd7" in (tmp_path / "bands.jpg").read_bytes()
    assert np.array_equal(read(tmp_path / "bands.jpg").pixels, read(tmp_path / "whole.jpg").pixels)
