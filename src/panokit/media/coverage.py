"""The tags that say which part of the sphere a picture shows, and for how many eyes."""

from collections.abc import Callable

from panokit.errors import PanokitError
from panokit.media.xmp import Xmp
from panokit.sphere.layout import Layout, has_shape
from panokit.sphere.pixels import MAX_WIDTH, is_panorama

_GPANO = "GPano:"
_PROJECTION = "GPano:ProjectionType"
_STEREO = "GSpherical:StereoMode"
_FIELDS = (
    "GPano:FullPanoWidthPixels",
    "GPano:FullPanoHeightPixels",
    "GPano:CroppedAreaImageWidthPixels",
    "GPano:CroppedAreaImageHeightPixels",
    "GPano:CroppedAreaLeftPixels",
    "GPano:CroppedAreaTopPixels",
)


def is_tagged(xmp: Xmp) -> bool:
    return bool(_word(xmp, _PROJECTION))


def layout(xmp: Xmp, width: int, height: int, looks_stereo: Callable[[], bool]) -> Layout:
    """Where a picture lies on the sphere. Its pixels are asked only if its shape and tags leave doubt."""
    if _has_other_projection(xmp):
        raise PanokitError(
            f"not an equirectangular panorama: its tags give the projection as {_word(xmp, _PROJECTION)}; "
            "export it as equirectangular"
        )
    if _word(xmp, _STEREO) == "left-right":
        raise PanokitError("side-by-side stereo: export it as top-bottom")
    found = _layout(xmp, width, height, looks_stereo)
    if found is None:
        raise PanokitError(f"not a 360° panorama: it is {width}x{height}, and {_advice(xmp, width, height)}")
    if found.full_width > MAX_WIDTH:
        raise PanokitError(
            f"too large: the full sphere is {found.full_width} pixels wide, and the limit is {MAX_WIDTH}"
        )
    return found


def describe(xmp: Xmp, width: int, height: int, looks_stereo: Callable[[], bool]) -> None:
    """Make the tags true of a picture of this size."""
    values = _values(xmp)
    if _has_other_projection(xmp) and (min(values[2:4]) <= 0 or has_shape(width, height, *values[2:4])):
        for name, value in zip(_FIELDS, values, strict=True):
            xmp.update(name, round(value * width / values[2]) if values[2] > 0 else value)
    elif not _has_other_projection(xmp) and (found := _layout(xmp, width, height, looks_stereo)):
        place(xmp, found)
    else:
        xmp.remove(_GPANO)  # no panorama, or cropped since at an unknown place


def place(xmp: Xmp, layout: Layout) -> None:
    """Write all required tags."""
    values = [layout.full_width, layout.full_height, layout.width, layout.height, layout.left, layout.top]
    old = _values(xmp)
    # Stereo has no standard: the sizes count both eyes, unless the file's own counted one.
    if not layout.is_partial and not (min(old[2:4]) > 0 and has_shape(*values[2:4], *old[2:4])):
        values[1] = values[3] = layout.size[1]
    tags: dict[str, str | float] = {
        name: xmp.text(name) or "" for name in xmp.names() if name.startswith(_GPANO)
    }
    xmp.remove(_GPANO)  # to be written afresh, with the prefix and quotes that viewers search for
    sizes = dict(zip(_FIELDS, values, strict=True))
    for name, text in (tags | {_PROJECTION: "equirectangular"} | sizes).items():
        xmp.set(name, text)


def _layout(xmp: Xmp, width: int, height: int, looks_stereo: Callable[[], bool]) -> Layout | None:
    crop, can_split = _crop(xmp), height % 2 == 0
    is_stereo = can_split and _word(xmp, _STEREO) == "top-bottom"
    if crop and not is_stereo and has_shape(width, height, *crop.size):
        return crop.fitted(width, height)
    if not is_stereo and is_panorama(width, height):
        return Layout.whole(width, height)
    if not can_split:
        return None
    # Sizes that are exactly right are no leftovers of an edit, as those on a "little planet" are.
    is_stereo = is_stereo or _values(xmp)[2:4] in ([width, height], [width, height // 2])
    if crop and has_shape(width, height // 2, *crop.size):
        eyes = Layout(crop.full_width, crop.full_height, crop.width, crop.height, crop.left, crop.top, 2)
        return eyes.fitted(width, height) if is_stereo or looks_stereo() else None
    if is_panorama(width, height // 2):
        return Layout.whole(width, height, 2) if is_stereo or looks_stereo() else None
    return Layout.whole(width, height, 2) if _word(xmp, _STEREO) and is_panorama(width, height) else None


def _crop(xmp: Xmp) -> Layout | None:
    """The partial sphere that the tags describe, at their own scale."""
    full_width, tagged_height, width, height, left, top = _values(xmp)
    if min(full_width, width, height) <= 0 or (width, height) == (full_width, tagged_height):
        return None
    full_height = tagged_height if is_panorama(full_width, tagged_height) else full_width // 2
    if width > full_width or height > full_height:
        return None
    left = (full_width - width) // 2 if xmp.number(_FIELDS[4]) is None else left % full_width
    top += (full_height - (tagged_height or full_height)) // 2  # the horizon stays in the middle
    top = (full_height - height) // 2 if xmp.number(_FIELDS[5]) is None else top
    crop = Layout(full_width, full_height, width, height, left, min(max(top, 0), full_height - height))
    return None if crop.is_nearly_whole else crop


def _advice(xmp: Xmp, width: int, height: int) -> str:
    if crop := _crop(xmp):
        return f"its GPano tags place a {crop.width}x{crop.height} picture; correct them after cropping"
    if is_panorama(width, height // 2):
        return "its halves are not two eyes' views; a full sphere is 2:1"
    if width > 2 * height:
        return "a full sphere is 2:1; export it so, or with the GPano crop tags that place a partial one"
    return "a full sphere is 2:1; stitch photos into an equirectangular panorama first"


def _has_other_projection(xmp: Xmp) -> bool:
    return _word(xmp, _PROJECTION) not in ("", "equirectangular")


def _word(xmp: Xmp, name: str) -> str:
    return " ".join((xmp.text(name) or "").lower().split())[:40]


def _values(xmp: Xmp) -> list[int]:
    values = (xmp.number(name) or 0 for name in _FIELDS)
    return [round(value) if abs(value) < 2**31 else 0 for value in values]
