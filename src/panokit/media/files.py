"""Reading and writing pictures, in any format."""

import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from panokit.errors import PanokitError
from panokit.media import coverage
from panokit.media.atomic import PathLike, naming, write_bytes
from panokit.media.avif import Avif
from panokit.media.conversion import fitted
from panokit.media.exr import Exr
from panokit.media.format import PictureFile
from panokit.media.jpeg import Jpeg
from panokit.media.metadata import Metadata
from panokit.media.photo import Photo
from panokit.media.pictures import as_photo
from panokit.media.png import Png
from panokit.media.radiance import Radiance
from panokit.media.thumbnails import thumbnails
from panokit.media.tiff import TiffFile
from panokit.media.webp import Webp
from panokit.media.xmp import Xmp
from panokit.sphere.layout import Layout
from panokit.sphere.recognise import looks_stereo, looks_unstitched

_FORMATS: tuple[type[PictureFile], ...] = (Jpeg, Png, TiffFile, Webp, Avif, Exr, Radiance)
_BY_SUFFIX = {suffix: format for format in _FORMATS for suffix in format.suffixes}
_SIGNATURE_SIZE = 64
# For each EXIF orientation: whether to transpose, then the steps along rows and columns.
_ORIENTATIONS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}

_STITCH_FIRST = "not a panorama yet: stitch it first, in the camera maker's app"

SUFFIXES = frozenset(_BY_SUFFIX)
UNSTITCHED_SUFFIXES = frozenset({".insp", ".insv", ".360", ".36p", ".osv"})


@dataclass(frozen=True)
class Header:
    """What is known of a panorama without its pixels."""

    metadata: Metadata
    layout: Layout

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as shown."""
        return self.layout.size


def read_header(path: PathLike) -> Header:
    """Refuses what is no panorama. Nothing is decoded, unless only the pixels can tell if it is stereo."""
    with naming(path):
        file, _ = _parsed(path)
        return Header(file.metadata, _layout(file))


def read(path: PathLike, min_width: int | None = None) -> Photo:
    """A picture of any shape. With `min_width`, a JPEG may come smaller, but at least that wide."""
    with naming(path):
        return _decoded(_parsed(path)[0], min_width)


def read_panorama(path: PathLike, min_width: int | None = None) -> Photo:
    """Like `read`, but refuses what is not a full, partial or stereo panorama; if it can, before decoding."""
    with naming(path):
        file, _ = _parsed(path)
        layout = _layout(file)
        photo = _decoded(file, min_width if layout.eyes == 1 else None)
        is_vouched_for = coverage.is_tagged(Xmp(file.metadata.xmp)) or photo.metadata.is_label_map
        if not is_vouched_for and layout.eyes == 1 and looks_unstitched(photo.pixels):
            raise PanokitError(f"two fisheye pictures, {_STITCH_FIRST}")
        return photo


def write(path: PathLike, picture: Photo | np.ndarray, *, quality: int | None = None) -> tuple[str, ...]:
    """Create or replace a picture, in the format of its suffix. `quality` is for JPEG, WebP and AVIF.

    Returns the names of the parts of the photo's original file that were left out.
    """
    with naming(path):
        format, photo = _format_for(path), as_photo(picture)
        _check_writable(photo.pixels, quality, format)
        photo = fitted(photo, format)
        height, width = photo.pixels.shape[:2]
        metadata = _with_fitting_profile(photo, is_rgb=format is Webp).describing(
            width, height, thumbnails(photo)
        )
        metadata = metadata.covering(width, height, partial(looks_stereo, photo.pixels))
        data = format.encode(Photo(photo.pixels, replace(metadata, quality=quality or metadata.quality)))
    write_bytes(path, data)
    return metadata.dropped


def write_retagged(source: PathLike, target: PathLike, change: Callable[[Metadata], Metadata]) -> None:
    """Copy a picture with its image data byte for byte, and its metadata passed through `change`."""
    with naming(source):
        file, data = _parsed(source)
    with naming(target):
        if not isinstance(file, _format_for(target)):
            raise PanokitError(
                f"must be a {file.name} like {source}, since the image data is copied as it is"
            )
    with naming(source):
        metadata = change(file.metadata)
        if metadata != file.metadata:
            data = file.retagged(metadata.covering(*_shown_size(file), partial(_looks_stereo, file)))
    write_bytes(target, data)


def same_format(source: PathLike, target: PathLike) -> bool:
    """Whether the content of `source` is in the format that the suffix of `target` names."""
    with naming(source):
        return _format_of(source) is _BY_SUFFIX.get(Path(target).suffix.lower())


def _format_of(path: PathLike) -> type[PictureFile]:
    if Path(path).is_dir():
        raise PanokitError("a folder, not a picture")
    if not stat.S_ISREG(Path(path).stat().st_mode):  # opening a pipe would wait for ever
        raise PanokitError("not a regular file")
    with Path(path).open("rb") as file:
        start = file.read(_SIGNATURE_SIZE)
    if Path(path).suffix.lower() in UNSTITCHED_SUFFIXES:  # some are valid JPEGs, and 2:1
        raise PanokitError(f"an unstitched camera file, {_STITCH_FIRST}")
    for format in _FORMATS:
        if re.match(format.signature, start, re.DOTALL):
            return format
    if start[4:12] in (b"ftypheic", b"ftypheix", b"ftypmif1"):
        raise PanokitError("a HEIC picture, which can't be read: convert it to JPEG or TIFF")
    *names, last = (format.name for format in _FORMATS)
    raise PanokitError(f"not a {', '.join(names)} or {last} picture" if start else "the file is empty")


def _format_for(path: PathLike) -> type[PictureFile]:
    if format := _BY_SUFFIX.get(Path(path).suffix.lower()):
        return format
    raise PanokitError(f"the name must end in one of {', '.join(_BY_SUFFIX)}")


def _parsed(path: PathLike) -> tuple[PictureFile, bytes]:
    format = _format_of(path)
    data = Path(path).read_bytes()
    file = format(data)
    _check_sides(*file.size, format)
    file.metadata = replace(file.metadata, format=format.name)
    return file, data


def _decoded(file: PictureFile, min_width: int | None) -> Photo:
    width, _ = _shown_size(file)
    shrink = next((factor for factor in (8, 4, 2) if min_width and width // factor >= min_width), 1)
    pixels, metadata = file.decode(shrink), file.metadata.noting(*file.unread)
    if file.orientation != 1:
        is_transposed, row_step, col_step = _ORIENTATIONS[file.orientation]
        pixels = np.ascontiguousarray(
            (pixels.swapaxes(0, 1) if is_transposed else pixels)[::row_step, ::col_step]
        )
        metadata = metadata.without_depictions()
    return Photo(pixels, _with_fitting_profile(Photo(pixels, metadata)))


def _layout(file: PictureFile) -> Layout:
    return file.metadata.layout(*_shown_size(file), partial(_looks_stereo, file))


def _looks_stereo(file: PictureFile) -> bool:
    pixels = _decoded(file, 256).colours()
    return looks_stereo(pixels[: len(pixels) // 2 * 2])


def _shown_size(file: PictureFile) -> tuple[int, int]:
    is_transposed, _, _ = _ORIENTATIONS[file.orientation]
    return file.size[::-1] if is_transposed else file.size


def _with_fitting_profile(photo: Photo, is_rgb: bool = False) -> Metadata:
    """A profile is for one colour space, which CMYK leaves when it is read and grey when it is restyled."""
    metadata = photo.metadata
    is_rgb = is_rgb or photo.is_indexed or np.atleast_3d(photo.colours()).shape[2] >= 3
    space = b"RGB " if is_rgb else b"GRAY"
    if metadata.icc[16:20] in {b"RGB ", b"GRAY", b"CMYK"} - {space}:
        return replace(metadata, icc=b"").noting("ICC profile of another colour space")
    return metadata


def _check_writable(pixels: np.ndarray, quality: int | None, format: type[PictureFile]) -> None:
    _check_sides(pixels.shape[1], pixels.shape[0], format)
    if quality is not None and quality not in range(1, 101):
        raise PanokitError(f"quality is a whole number from 1 to 100, not {quality}")


def _check_sides(width: int, height: int, format: type[PictureFile]) -> None:
    if min(width, height) < 1:
        raise PanokitError(f"damaged: its header says it is {width}x{height}")
    if max(width, height) > format.max_side:
        limit = f"the limit for {format.name} is {format.max_side} pixels a side"
        raise PanokitError(f"too large: it is {width}x{height}, and {limit}")
