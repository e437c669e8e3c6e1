"""Tilt and heading, in every tag that holds them."""

from panokit.media.exif import Exif
from panokit.media.xmp import Xmp

_GPANO_TILT = ("GPano:PosePitchDegrees", "GPano:PoseRollDegrees")
_CAMERA_TILT = ("Camera:Pitch", "Camera:Roll")
_POSE_HEADINGS = ("GPano:PoseHeadingDegrees", "Camera:Yaw")
_DIRECTION = "exif:GPSImgDirection"
_SAME_HEADING = 0.1  # degrees; the tags round differently


def tilt(exif: Exif, xmp: Xmp) -> tuple[float, float] | None:
    tagged = [(xmp.number(pitch), xmp.number(roll)) for pitch, roll in (_GPANO_TILT, _CAMERA_TILT)]
    tilts = [(pitch or 0.0, roll or 0.0) for pitch, roll in tagged if (pitch, roll) != (None, None)]
    # The maker note comes last: a program that levelled the picture has seldom updated it.
    return max(tilts, key=any) if tilts else exif.tilt


def set_tilt(exif: Exif, xmp: Xmp, pitch: float, roll: float, *, add_gpano: bool = True) -> None:
    roll = 180 - (180 - round(roll, 4)) % 360  # GPano allows 180 but not -180
    for gpano, camera, angle in zip(_GPANO_TILT, _CAMERA_TILT, (pitch, roll), strict=True):
        (xmp.set if add_gpano else xmp.update)(gpano, round(angle, 4))
        xmp.update(camera, round(angle, 4))
    exif.set_tilt(pitch, roll)


def shift_headings(exif: Exif, xmp: Xmp, degrees: float) -> None:
    if round(degrees, 4) == 0:
        return
    copy = xmp.number(_DIRECTION)
    direction = copy if exif.direction is None else exif.direction
    for name in _POSE_HEADINGS:
        heading = xmp.number(name)
        if heading is None:
            continue
        # Beside a GPS direction, a pose heading either repeats it or is an offset that readers add to it.
        if direction is None or (heading and abs((heading - direction + 180) % 360 - 180) < _SAME_HEADING):
            xmp.update(name, round(heading + degrees, 4) % 360)
    if copy is not None:
        xmp.update(_DIRECTION, _rational(copy + degrees))
    exif.shift_headings(degrees)


def keep_only_direction(exif: Exif, xmp: Xmp) -> None:
    """Leave the heading in the one tag that ordinary photos have for it."""
    headings = [heading for name in _POSE_HEADINGS if (heading := xmp.number(name)) is not None]
    if headings and exif.direction is None and xmp.number(_DIRECTION) is None:
        xmp.set(_DIRECTION, _rational(headings[0]))
        xmp.set(f"{_DIRECTION}Ref", "T")
    xmp.remove((*_GPANO_TILT, *_CAMERA_TILT, *_POSE_HEADINGS))
    exif.set_tilt(0, 0)


def _rational(degrees: float) -> str:
    return f"{round(degrees % 360 * 100) % 36000}/100"
