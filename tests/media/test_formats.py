import io
import struct

import cv2
import imagecodecs
import numpy as np
import OpenEXR
import pytest
import tifffile
from PIL import Image, ImageOps

import panokit
from panokit import PanokitError, Photo
from panokit.media import Metadata, read, read_header, write, write_retagged

from .builders import exiftool, jpeg, noise, packet, resource, saved, scene, segment, tags, theta_exif
from .samples import every_format, exr, linear, radiance, tiff

FILES = every_format()
SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".exr", ".hdr"]


def as_shown(photo, tmp_path):
    write(tmp_path / "shown.png", photo)
    pixels = read(tmp_path / "shown.png").pixels
    return pixels / (257 if pixels.dtype == np.uint16 else 1)


@pytest.mark.parametrize("name", [name for name in FILES if name != "palette.tif"])
def test_every_format_becomes_every_other(stored, tmp_path, capfd, name):
    photo = read(stored(FILES[name], name))
    is_typical = name.startswith(("camera", "deep", "lossy", "zip", "rle"))
    for suffix in SUFFIXES if is_typical else [".png"]:
        write(tmp_path / f"Überall 全景{suffix.upper()}", photo)
        copy = read(tmp_path / f"Überall 全景{suffix.upper()}")
        assert np.abs(as_shown(copy, tmp_path) - scene()).mean() < 2, suffix
        assert copy.metadata.pose == photo.metadata.pose
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", FILES)
def test_retagging_keeps_the_pixels(stored, tmp_path, name):
    source, target = stored(FILES[name], name), tmp_path / f"out {name}"
    write_retagged(source, target, lambda metadata: metadata.posed(4, -121))
    assert read_header(target).metadata.pose == (4, -121)
    assert np.array_equal(read(target).pixels, read(source).pixels)
    assert FILES[name][-1200:-1100] in target.read_bytes() or name.startswith("lossy")
    if name in ("tiled.tif", "lossless.webp", "lossy.avif"):
        assert tags(target)[0]["XMP-GPano:PoseRollDegrees"] == -121
    if name.endswith((".webp", ".avif", "lzw.tif")):
        with Image.open(source) as before, Image.open(target) as after:
            assert np.array_equal(before, after)


@pytest.mark.parametrize(
    ("suffix", "dtype", "channels"),
    [
        *((".tif", dtype, n) for dtype in ("u1", "u2", "f2", "f4", "i4") for n in (1, 2, 3, 4, 6)),
        *((".exr", dtype, n) for dtype in ("f2", "f4", "u4") for n in (1, 2, 3, 4, 6)),
        *((".avif", "u1", n) for n in (1, 2, 3, 4)),
        *((".webp", "u1", n) for n in (3, 4)),
    ],
)
def test_values_survive_exactly(tmp_path, suffix, dtype, channels):
    values = noise((16, 32, channels), np.uint16).squeeze() | 1
    pixels = (values / 9 - 100 if dtype[0] == "f" else values).astype(dtype)
    write(tmp_path / f"a{suffix}", pixels)
    write(tmp_path / f"b{suffix}", read(tmp_path / f"a{suffix}"))
    np.testing.assert_array_equal(read(tmp_path / f"b{suffix}").pixels, pixels, strict=True)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".avif", ".exr"])
def test_depth_and_alpha_cross_formats(stored, tmp_path, suffix):
    pixels = noise((16, 32, 4), np.uint16) | 0x4000
    write(tmp_path / f"a{suffix}", read(stored(tiff(pixels))))
    write(tmp_path / "b.png", read(tmp_path / f"a{suffix}"))
    assert np.abs(read(tmp_path / "b.png").pixels.astype(int) - pixels).max() <= (
        8 if suffix == ".avif" else 1
    )


@pytest.mark.parametrize("suffix", [".tif", ".exr", ".hdr"])
def test_range_crosses_formats(stored, tmp_path, suffix):
    light = linear(scene()) + 0.1
    light[10, 10] = 90_000
    for source in (exr({"RGB": light}), radiance(light), tiff(light)):
        assert "dynamic range" not in write(tmp_path / f"a{suffix}", panokit.rotate(read(stored(source))))
        np.testing.assert_allclose(read(tmp_path / f"a{suffix}").pixels, light, rtol=0.01, atol=0.01)
    assert "dynamic range" in write(tmp_path / "a.png", read(tmp_path / f"a{suffix}"))
    assert read(tmp_path / "a.png").pixels.dtype == np.uint16


def test_tags_cross_every_format(stored, tmp_path):
    city = resource(0x0404, b"\x1c\2\0\0\2\0\4" + b"\x1c\2\x5a\0\4Oslo")
    icc = imagecodecs.cms_profile("adobergb")
    data = jpeg(segment(0xED, b"Photoshop 3.0\0" + city), exif=theta_exif(), icc_profile=icc)
    photo = panokit.level(read(stored(data)), panokit.Tilt(19.8, -2.3))
    paths = [tmp_path / f"a{suffix}" for suffix in SUFFIXES[:5]]
    for path in paths:
        assert write(path, photo) == (("IPTC",) if path.suffix in (".webp", ".avif") else ())
        write(path.with_suffix(f"{path.suffix}.jpg"), read(path))
    direct, *others = tags(*paths, *(path.with_suffix(f"{path.suffix}.jpg") for path in paths))
    kept = {
        k: v for k, v in direct.items() if k.startswith(("XMP", "ICC", "ExifIFD", "GPS", "IFD0", "Ricoh"))
    }
    assert kept["Ricoh:Accelerometer"] == "0 0"
    for found in others:
        assert {name: found.get(name) for name in kept} == kept
    assert others[1]["IPTC:City"] == others[6]["IPTC:City"] == "Oslo"
    assert write(tmp_path / "a.hdr", photo) == ("EXIF", "IPTC")


def test_a_tiff_from_another_program_keeps_its_tags(stored, tmp_path):
    source, target = stored(FILES["lzw.tif"], "in.tif"), tmp_path / "out.tif"
    exiftool("-Artist=me", "-GPSLatitude=59.9", "-ISO=200", "-City=Oslo", "-XMP:Rating=4", source)
    write(target, panokit.rotate(read(source), pitch=5))
    before, after = tags(source, target)
    for name in ("IFD0:Artist", "GPS:GPSLatitude", "ExifIFD:ISO", "IPTC:City", "XMP-xmp:Rating"):
        assert before[name] == after[name]


@pytest.mark.parametrize("format", ["TIFF", "WEBP", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(stored, tmp_path, format, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    data, target = saved(scene(32, 16), format, exif=exif), tmp_path / f"out.{format}"
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))), int)
    write(target, read(stored(data)))
    assert np.abs(read(target).pixels - expected).mean() < 4


@pytest.mark.parametrize("mode", ["P", "1", "L", "LA", "CMYK"])
def test_tiff_agrees_with_pillow(stored, tmp_path, mode):
    picture = Image.fromarray(scene()).convert(mode)
    options = {"compression": "group4", "tiffinfo": {262: 0}} if mode == "1" else {}
    write(tmp_path / "out.tif", read(stored(saved(picture, "TIFF", **options))))
    with Image.open(tmp_path / "out.tif") as copy:
        assert copy.mode == mode.replace("CMYK", "RGB")
        assert np.array_equal(copy.convert("RGBA"), picture.convert("RGBA"))


def test_tags_that_were_cut_off_are_named(stored, tmp_path):
    write(tmp_path / "a.tif", Photo(scene(), Metadata(exif=theta_exif())))
    assert read(stored((tmp_path / "a.tif").read_bytes()[:-4])).metadata.dropped == ("damaged TIFF tags",)


def test_further_pages_are_named(stored, tmp_path):
    pages = saved(scene(), "TIFF", save_all=True, append_images=[Image.fromarray(scene(32, 16))])
    assert write(tmp_path / "out.tif", read(stored(pages))) == ("further TIFF pages",)
    write_retagged(stored(pages), tmp_path / "out.tif", lambda metadata: metadata.posed(1, 2))
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert len(file.pages) == 2


def test_a_render_keeps_its_layers_and_attributes(stored, tmp_path):
    ids = (noise((64, 128)) // 64).astype(np.uint32) * 1_000_000_007
    channels = {
        "RGB": linear(scene()).astype(np.float16),
        "Z": np.full((64, 128), 900, np.float32),
        "id": ids,
    }
    data = exr(channels, owner="me", preview=OpenEXR.PreviewImage(4, 2), compression=OpenEXR.PIZ_COMPRESSION)
    photo = panokit.restyle(panokit.rotate(read(stored(data)), pitch=10))
    assert write(tmp_path / "out.exr", photo) == ("OpenEXR preview",)
    file = OpenEXR.File(str(tmp_path / "out.exr"))
    assert (file.header()["owner"], file.header()["compression"]) == ("me", OpenEXR.PIZ_COMPRESSION)
    found = {name: channel.pixels for name, channel in file.channels().items()}
    assert {name: plane.dtype for name, plane in found.items()} == {
        name: p.dtype for name, p in channels.items()
    }
    assert np.array_equal(np.unique(found["id"]), np.unique(ids)) and np.allclose(found["Z"], 900)
    assert {"further channels", "OpenEXR owner"} <= set(write(tmp_path / "out.jpg", photo))


def test_an_exr_with_a_smaller_data_window_is_placed(stored):
    windows = {"dataWindow": ((0, 8), (63, 19)), "displayWindow": ((0, 0), (63, 31))}
    windows = {name: tuple(np.array(corner, np.int32) for corner in box) for name, box in windows.items()}
    pixels = read(stored(exr({"Y": np.ones((12, 64), np.float32)}, **windows))).pixels
    assert pixels.shape == (32, 64) and pixels[8:20].all() and pixels.sum() == 12 * 64


def test_noise_fits_in_radiance(tmp_path):
    light = np.exp2(noise((64, 128, 1)) / 8 - 16) * (1 + noise((64, 128, 3)) / 255)
    write(tmp_path / "a.hdr", light)
    np.testing.assert_allclose(read(tmp_path / "a.hdr").pixels, light, 0.02)


def test_radiance_is_readable_by_others_and_keeps_its_header(stored, tmp_path):
    data = radiance(linear(scene())).replace(b"\n\n-Y", b"\nEXPOSURE=2\n\n+Y", 1)
    write(tmp_path / "out.hdr", read(stored(data)))
    assert b"\nEXPOSURE=2\n" in (tmp_path / "out.hdr").read_bytes()
    light = cv2.imread(str(tmp_path / "out.hdr"), cv2.IMREAD_UNCHANGED)[::-1, :, ::-1]
    assert np.abs(light - linear(scene())).max() < 0.01


@pytest.mark.parametrize("suffix", [".tif", ".webp", ".avif", ".exr", ".hdr"])
def test_a_partial_sphere_stays_placed(tmp_path, suffix):
    xmp = packet(FullPanoWidthPixels=512, CroppedAreaImageWidthPixels=128, CroppedAreaImageHeightPixels=64)
    photo = panokit.rotate(Photo(scene(), Metadata(xmp=xmp)), roll=10)
    write(tmp_path / f"a{suffix}", photo)
    assert read_header(tmp_path / f"a{suffix}").layout == photo.layout and photo.layout.is_partial


def claiming(side):
    """Files whose headers say that they are so wide and high."""
    long = struct.pack("<I", side)
    wide = tiff(scene(), rowsperstrip=64)
    for tag, old in ((256, 128), (257, 64)):
        wide = wide.replace(struct.pack("<HHII", tag, 4, 1, old), struct.pack("<HHI", tag, 4, 1) + long)
    return [
        wide,
        FILES["lossy.avif"].replace(
            b"ispe" + struct.pack(">III", 0, 128, 64), b"ispe\0\0\0\0" + long[::-1] * 2
        ),
        FILES["zip.exr"].replace(struct.pack("<4i", 0, 0, 127, 63), bytes(8) + long * 2),
        FILES["rle.hdr"].replace(b"-Y 64 +X 128", b"-Y %d +X %d" % (side, side)),
    ]


@pytest.mark.parametrize("index", range(4))
def test_headers_that_claim_too_much_are_refused(stored, capfd, index):
    with pytest.raises(PanokitError, match="too large"):
        read_header(stored(claiming(100_000)[index]))
    with pytest.raises(PanokitError):
        read(stored(claiming(30_000)[index]))
    assert capfd.readouterr() == ("", "")


FRAMES = {"save_all": True, "append_images": [Image.fromarray(scene()[::-1])]}
REFUSED = {
    "animated WebP": saved(scene(), "WEBP", **FRAMES),
    "animated AVIF": saved(scene(), "AVIF", speed=10, **FRAMES),
    "raw camera": tiff(scene(), extratags=[(50706, "B", 4, b"\1\4\0\0")]),
    "colour model": tiff(scene(), photometric="cielab"),
    "HEIC": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
    "cube map": exr({"RGB": linear(scene())}, envmap=OpenEXR.ENVMAP_CUBE),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_named(stored, cause):
    with pytest.raises(PanokitError, match=cause):
        read(stored(REFUSED[cause]))


def test_a_format_refuses_what_it_cannot_hold(tmp_path):
    with pytest.raises(PanokitError, match="limit for WebP is 16383"):
        write(tmp_path / "a.webp", np.zeros((2, 16_384), np.uint8))
    with pytest.raises(PanokitError, match="transparency"):
        write(tmp_path / "a.hdr", noise((4, 8, 4)))
