"""The GPano tags that say which part of the sphere a picture shows."""

from panokit.media.xmp import Xmp
from panokit.sphere.pixels import ASPECT_TOLERANCE, is_panorama

_GPANO = "GPano:"
_PROJECTION = "GPano:ProjectionType"
_FIELDS = (
    "GPano:FullPanoWidthPixels",
    "GPano:FullPanoHeightPixels",
    "GPano:CroppedAreaImageWidthPixels",
    "GPano:CroppedAreaImageHeightPixels",
    "GPano:CroppedAreaLeftPixels",
    "GPano:CroppedAreaTopPixels",
)


def objection(xmp: Xmp) -> str | None:
    """Why the tags rule out a full equirectangular sphere, if they do."""
    projection = " ".join((xmp.text(_PROJECTION) or "").split())
    if projection.lower() not in ("", "equirectangular"):
        return f"not an equirectangular panorama: its tags give the projection as {projection[:40]}"
    full_width, full_height, width, height, _, _ = _values(xmp)
    across, down = _share(width, full_width), _share(height, full_height)
    if min(across, down) < 1 - ASPECT_TOLERANCE:
        return f"a partial panorama: its GPano tags say it covers {360 * across:.0f}° by {180 * down:.0f}°"
    return None


def describe(xmp: Xmp, width: int, height: int) -> None:
    """Make the tags true of a picture of this size."""
    values = _values(xmp)
    if objection(xmp):
        scale = width / values[2] if values[2] > 0 else 1
        if values[3] <= 0 or abs(values[3] * scale - height) <= max(1, ASPECT_TOLERANCE * height):
            for name, value in zip(_FIELDS, values, strict=True):
                xmp.update(name, round(value * scale))
        else:
            xmp.remove(_GPANO)  # cropped since, at an unknown place
        return
    tags: dict[str, str | float] = {
        name: xmp.text(name) or "" for name in xmp.names() if name.startswith(_GPANO)
    }
    xmp.remove(_GPANO)  # to be written afresh, with the prefix and quotes that viewers search for
    if is_panorama(width, height):
        sizes = dict(zip(_FIELDS, (width, height, width, height, 0, 0), strict=True))
        for name, text in (tags | {_PROJECTION: "equirectangular"} | sizes).items():
            xmp.set(name, text)


def _values(xmp: Xmp) -> list[float]:
    values = (xmp.number(name) or 0 for name in _FIELDS)
    return [round(value) if abs(value) < 2**31 else 0 for value in values]


def _share(part: float, whole: float) -> float:
    return min(part / whole, 1) if part > 0 and whole > 0 else 1
