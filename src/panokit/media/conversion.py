"""Making a photo fit a format: the same picture, with whatever can't come along named."""

from dataclasses import replace

import numpy as np

from panokit.errors import PanokitError
from panokit.media import colour
from panokit.media.depth import as_uint16
from panokit.media.display import Display
from panokit.media.format import PictureFile
from panokit.media.metadata import TRAILER, Metadata
from panokit.media.photo import Photo
from panokit.sphere.pixels import colour_channels, white_level

_LEAST_QUALITY = 90
_PARTS = {"exif": "EXIF", "icc": "ICC profile", "iptc": "IPTC", "comments": "comments"}
# These say nothing that a reader would miss, or nothing that `Metadata.colour` doesn't.
_TECHNICAL = {
    "APP0",
    "pHYs",
    "gAMA",
    "cHRM",
    "sRGB",
    "cICP",
    "chromaticities",
    "envmap",
    "PRIMARIES",
    TRAILER,
}


def fitted(photo: Photo, format: type[PictureFile]) -> Photo:
    if photo.pixels.dtype == bool:
        photo = Photo(photo.pixels * np.uint8(255), replace(photo.metadata, bits=1))
    if photo.is_indexed and "palette" not in format.holds:
        raise PanokitError(f"{format.name} can't hold a label map or palette: write a .png")
    photo = Photo(photo.pixels.astype(photo.pixels.dtype.newbyteorder("="), copy=False), photo.metadata)
    if "channels" not in format.holds and photo.metadata.picture_channels:
        photo = Photo(
            photo.colours(), replace(photo.metadata, picture_channels=None).noting("further channels")
        )
    is_picture = photo.pixels.dtype.kind == "f" or photo.pixels.dtype in (np.uint8, np.uint16)
    if is_picture and np.atleast_3d(photo.colours()).shape[2] <= 4:
        photo = _with_fitting_alpha(photo, format)
    elif "channels" not in format.holds:
        colour_channels(photo.pixels), white_level(photo.pixels.dtype)  # one of them names the cause
    is_cut = photo.pixels.itemsize > 1 and "16 bits" not in format.holds and bool(photo.metadata.format)
    return Photo(photo.pixels, _carried(photo.metadata, format).noting(*["bit depth"] * is_cut))


def _with_fitting_alpha(photo: Photo, format: type[PictureFile]) -> Photo:
    colours = colour_channels(photo.colours())
    has_alpha = not photo.is_indexed and np.atleast_3d(photo.colours()).shape[2] > colours
    if not has_alpha or np.atleast_3d(photo.pixels)[..., colours].min() >= white_level(photo.pixels.dtype):
        return _with_fitting_colours(photo, format)
    if "alpha" not in format.holds:
        raise PanokitError(f"{format.name} can't hold transparency: write a .png, .tif or .exr")
    if photo.metadata.format in ("", format.name):
        return _with_fitting_colours(photo, format)
    # OpenEXR's colours are multiplied by alpha, and some TIFFs' are.
    photo = _with_fitting_colours(_premultiplied(photo, False), format)
    return _premultiplied(photo, "integers" not in format.holds)


def _premultiplied(photo: Photo, wanted: bool) -> Photo:
    if photo.metadata.is_premultiplied == wanted:
        return photo
    pixels, count, white = (
        photo.pixels.copy(),
        colour_channels(photo.colours()),
        white_level(photo.pixels.dtype),
    )
    for row in pixels:
        alpha = row[:, count, None] / np.float32(white)
        values = row[:, :count] * alpha if wanted else row[:, :count] / np.where(alpha > 0, alpha, 1)
        row[:, :count] = values if white == 1 else np.rint(values).clip(0, white)
    return Photo(pixels, replace(photo.metadata, is_premultiplied=wanted))


def _with_fitting_colours(photo: Photo, format: type[PictureFile]) -> Photo:
    pixels, metadata = photo.pixels, photo.metadata
    is_float, holds_floats = pixels.dtype.kind == "f", "floats" in format.holds
    is_foreign = metadata.format != format.name
    if is_float and holds_floats and not (metadata.colour or metadata.icc or metadata.exposure):
        return photo  # numbers of unknown meaning, such as depths, stay as they are
    if not is_foreign and not is_float and "integers" in format.holds:
        return photo
    display, own = Display(photo), metadata.colour
    is_grey = colour_channels(photo.colours()) == 1
    is_coded = own is not None and own.codes is not None and "colour codes" in format.holds

    if holds_floats and (display.is_hdr or "integers" not in format.holds):
        keeps_primaries = not is_foreign or (
            display.space.has_srgb_primaries or (not own and "icc" in format.holds)
        )
        if not (display.is_linear and keeps_primaries):
            light = display.linear(photo.colours(), np.float16 if pixels.dtype == np.uint8 else np.float32)
            if metadata.picture_channels:
                light = np.dstack([light, pixels[..., metadata.picture_channels :]])
            pixels, metadata = light, replace(metadata, colour=colour.LINEAR, icc=b"", bits=None)
        if "integers" not in format.holds:
            return Photo(pixels, replace(metadata, icc=b""))
        # Only a profile can tell readers that floats in this format are linear.
        return Photo(pixels, replace(metadata, icc=metadata.icc or colour.profile(colour.LINEAR, is_grey)))

    if display.is_hdr and not is_coded:
        # A dark picture stays dark: it may be a night.
        exposure = metadata.exposure or (min(display.exposure, 1) if display.passes_white else 1)
        shown = display.shown(pixels, np.uint16 if "16 bits" in format.holds else np.uint8, exposure)
        metadata = replace(metadata, colour=None, icc=b"", bits=None, exposure=None)
        return Photo(shown, metadata.noting(*["dynamic range"] * display.passes_white))
    if is_float and not holds_floats and metadata.format:
        pixels = as_uint16(pixels)
    if own and not is_coded and not own.is_srgb:
        metadata = replace(metadata, icc=colour.profile(own, is_grey))
    return Photo(pixels, replace(metadata, colour=own if is_coded else None))


def _carried(metadata: Metadata, format: type[PictureFile]) -> Metadata:
    if metadata.quality and metadata.format not in ("", format.name):
        # Another codec loses other details, so the source's own quality would be too low.
        metadata = replace(metadata, quality=max(metadata.quality, _LEAST_QUALITY))
    foreign = [extra for extra in metadata.extras if extra.format != format.name]
    if any(extra.depicts for extra in foreign):
        metadata = metadata.without_depictions()  # or tags would point to pictures that stayed behind
    names = [name for part, name in _PARTS.items() if getattr(metadata, part) and part not in format.holds]
    names += [f"{e.format} {e.kind}" for e in foreign if not e.depicts and e.kind not in _TECHNICAL]
    return metadata.noting(*names)
