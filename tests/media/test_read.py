import io
import struct
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from panokit.errors import PanokitError
from panokit.media import Photo, read, read_panorama, write
from panokit.sphere.layout import Layout

from .builders import chunk, crop, jpeg, noise, packet, png, saved, scene, segment, theta_exif

PLAIN = jpeg(pixels=noise((64, 128, 3)))
PROGRESSIVE = jpeg(pixels=noise((64, 128, 3)), progressive=True)
PNG = saved(noise((64, 128, 3)), "PNG")
SCAN = PLAIN.index(b"\xff\xda")


def claiming(width, height):
    size_at = PLAIN.index(b"\xff\xc0") + 5
    return PLAIN[:size_at] + struct.pack(">HH", height, width) + PLAIN[size_at + 4 :]


@pytest.mark.parametrize(
    ("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]
)
def test_jpeg_agrees_with_pillow(stored, mode, progressive):
    path = stored(saved(Image.fromarray(scene()).convert(mode), progressive=progressive), "全景 ü.PNG")
    expected = np.asarray(Image.open(io.BytesIO(path.read_bytes())).convert(mode.replace("CMYK", "RGB")))
    pixels = read(path).pixels
    assert pixels.shape == expected.shape
    assert np.abs(pixels.astype(int) - expected).max() <= 2


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once(stored, tmp_path, orientation):
    path = stored(saved(scene(), "PNG", exif=b"Exif\0\0" + theta_exif(orientation=orientation)))
    with Image.open(path) as picture:
        expected = np.asarray(ImageOps.exif_transpose(picture))
    write(tmp_path / "out.png", read(path))
    assert np.array_equal(read(path).pixels, expected)
    assert np.array_equal(read(tmp_path / "out.png").pixels, expected)


@pytest.mark.parametrize(
    ("min_width", "width"), [(1, 16), (16, 16), (17, 32), (64, 64), (65, 128), (999, 128)]
)
def test_reduced_scale_is_wide_enough(stored, min_width, width):
    sideways = jpeg(pixels=scene(64, 128), exif=theta_exif(orientation=6))
    for data in (PLAIN, sideways):
        assert read_panorama(stored(data), min_width).pixels.shape == (width // 2, width, 3)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("colour", "channels"), [(0, ()), (4, (2,)), (2, (3,)), (6, (4,))])
def test_png_values_are_exact(stored, tmp_path, dtype, colour, channels):
    pixels = noise((5, 7, *channels), dtype)
    rows = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in pixels)
    write(tmp_path / "out.png", pixels)
    for path in (stored(png(7, 5, 8 * pixels.itemsize, colour, rows)), tmp_path / "out.png"):
        np.testing.assert_array_equal(read(path).pixels, pixels, strict=True)


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("options", [{}, {"transparency": 1}])
def test_palette_stays_indices(stored, tmp_path, bits, options):
    labels = noise((6, 13)) >> (8 - bits)
    picture = Image.fromarray(labels)
    picture.putpalette(noise(3 * 2**bits).tobytes())
    path = stored(saved(picture, "PNG", bits=bits, **options))
    photo = read(path)
    write(tmp_path / "out.png", photo)
    assert photo.metadata.is_label_map and np.array_equal(photo.pixels, labels)
    with Image.open(tmp_path / "out.png") as copy, Image.open(path) as original:
        assert copy.mode == "P" and np.array_equal(copy, labels)
        assert np.array_equal(copy.convert("RGBA"), original.convert("RGBA"))
        assert np.array_equal(photo.colours(), original.convert("RGBA" if options else "RGB"))


def test_colour_key_becomes_alpha(stored):
    colour = png(2, 1, 8, 2, bytes([0, 1, 2, 3, 3, 2, 1]), chunk(b"tRNS", struct.pack(">3H", 1, 2, 3)))
    assert read(stored(colour)).pixels.tolist() == [[[1, 2, 3, 0], [3, 2, 1, 255]]]
    grey = png(2, 1, 4, 0, b"\0\x1f", chunk(b"tRNS", b"\0\1"))
    assert read(stored(grey)).pixels.tolist() == [[[17, 0], [255, 255]]]


def test_png_of_many_chunks(stored, tmp_path):
    pixels = noise((200, 400, 3))
    write(tmp_path / "out.png", read(stored(saved(pixels, "PNG"))))
    assert np.array_equal(read(tmp_path / "out.png").pixels, pixels)


def test_interlaced_png(stored):
    passes = bytes([0, 1, 0, 2, 0, 3, 4])
    assert read(stored(png(2, 2, 8, 0, passes, interlaced=1))).pixels.tolist() == [[1, 2], [3, 4]]


QUIRKS = {
    "fill bytes": PLAIN[:20] + b"\xff" * 5 + PLAIN[20:],
    "stray bytes": PLAIN[:SCAN] + b"\0\0junk\xff\0" + PLAIN[SCAN:],
    "zeros before the end": PLAIN[:-2] + bytes(500) + PLAIN[-2:],
    "stray bytes before the end": PLAIN[:-2] + b"0123456789" + PLAIN[-2:],
    "data after the end": PLAIN + b"\xff\xd8 more",
    "unknown JFIF version": PLAIN[:11] + b"\7" + PLAIN[12:],
    "zeroed scan fields": PLAIN[: SCAN + 11] + bytes(3) + PLAIN[SCAN + 14 :],
    "broken ICC numbering": PLAIN[:20] + segment(0xE2, b"ICC_PROFILE\0\5\1") + PLAIN[20:],
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_harmless_quirks_open(stored, capfd, quirk):
    assert np.array_equal(read(stored(QUIRKS[quirk])).pixels, read(stored(PLAIN)).pixels)
    assert capfd.readouterr().err == ""


FAULTS = {
    "empty": (b"", "empty"),
    "text": (b"hello, world", "not a JPEG, PNG, TIFF"),
    "cut in the header": (PLAIN[:100], "truncated"),
    "cut in the data": (PLAIN[:-900], "truncated"),
    "cut and closed": (PLAIN[:-900] + PLAIN[-2:], "damaged"),
    "cut and zero-filled": (PLAIN[:-900] + bytes(900), "truncated"),
    "cut between scans": (PROGRESSIVE[: PROGRESSIVE.rindex(b"\xff\xda")], "truncated"),
    "data repeated": (PLAIN[:-900] + PLAIN[-1800:], "damaged"),
    "no image": (b"\xff\xd8\xff\xd9", "damaged"),
    "huge JPEG": (claiming(65000, 32500), "too large"),
    "hollow JPEG": (claiming(32000, 16000), "too little data"),
    "no height": (claiming(128, 0), "damaged"),
    "cut PNG": (PNG[:-900], "truncated"),
    "changed PNG": (PNG[:900] + b"oops" + PNG[904:], "damaged"),
    "too few rows": (png(4, 2, 8, 0, bytes(5)), "damaged"),
    "too many rows": (png(4, 2, 8, 0, bytes(15)), "damaged"),
    "unknown filter": (png(4, 2, 8, 0, b"\7" * 10), "damaged"),
    "no palette": (png(4, 2, 8, 3, bytes(10)), "palette"),
    "animation": (png(4, 2, 8, 0, bytes(10), chunk(b"fdAT", bytes(9))), "animated"),
    "huge PNG": (png(2**31, 2**30, 8, 2, b""), "too large"),
    "hollow PNG": (png(32000, 16000, 16, 6, bytes(99)), "damaged"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_files_get_one_line(stored, capfd, fault):
    data, cause = FAULTS[fault]
    path = stored(data)
    with pytest.raises(PanokitError) as caught:
        read(path)
    name, _, message = str(caught.value).partition(": ")
    assert name == str(path) and cause in message and "\n" not in message
    assert capfd.readouterr().err == ""


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(PanokitError, match=r"gone\.jpg: no such file"):
        read(tmp_path / "gone.jpg")
    with pytest.raises(PanokitError, match="a folder"):
        read(tmp_path)


def test_shape_is_refused_before_decoding(stored):
    with pytest.raises(PanokitError, match=r"in\.jpg: not a 360° panorama"):
        read_panorama(stored(claiming(4000, 3000)))


def test_stale_sizes_are_still_a_full_sphere(stored):
    photo = read_panorama(stored(jpeg(xmp=packet(**crop(5376, 2688, 5376, 2688)))))
    assert photo.layout == Layout.whole(*photo.pixels.shape[1::-1])
    with pytest.raises(PanokitError, match="2:1"):
        _ = Photo(scene(64, 64)).layout


@pytest.mark.parametrize("name", ["wide.jpg", "wide.png"])
def test_very_wide_pictures_work(tmp_path, name):
    write(tmp_path / name, np.zeros((8, 32_000), np.uint8))
    assert read(tmp_path / name).pixels.shape == (8, 32_000)


LAZY = {"PIL", "imagecodecs", "tifffile", "OpenEXR"}


def test_other_codecs_are_not_imported():
    code = (
        f"import sys; sys.path[:] = {sys.path!r}; import panokit.media; assert not {LAZY} & {{*sys.modules}}"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
