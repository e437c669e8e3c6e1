"""What a file says about its pixels, and how that follows them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from panokit.errors import PanokitError
from panokit.media import coverage, photoshop, pose
from panokit.media.colour import Colour
from panokit.media.exif import Exif
from panokit.media.xmp import Xmp
from panokit.sphere.layout import Layout
from panokit.sphere.rotations import is_identity, rotation_angles, rotation_matrix, tilt_angles

# XMP properties that hold, or point to, another picture of the scene; by how their names start.
_DEPICTIONS = {
    "gain map": ("hdrgm:", "HDRGainMap:"),
    "depth map": ("GDepth:", "Device:"),
    "XMP image": ("GImage:", "xmp:Thumbnails"),
    "motion photo": ("GCamera:MotionPhoto", "GCamera:MicroVideo"),
    "trailer": ("Container:",),
}
_OLD_PROJECTION = ("GPano:", "GSpherical:", "exif:Focal", "Camera:ModelType")
TRAILER = "trailer"


class Extra(NamedTuple):
    """A segment, chunk or trailer that is carried unread, to files of its own format."""

    format: str
    kind: str
    data: bytes
    depicts: str = ""  # what to call it, if it is only true of the original pixels


@dataclass(frozen=True)
class Metadata:
    exif: bytes = field(default=b"", repr=False)  # from the TIFF header on
    xmp: bytes = field(default=b"", repr=False)  # one packet, extensions included
    icc: bytes = field(default=b"", repr=False)
    iptc: bytes = field(default=b"", repr=False)  # as Photoshop image resources
    comments: tuple[bytes, ...] = ()
    extras: tuple[Extra, ...] = field(default=(), repr=False)
    palette: bytes = field(default=b"", repr=False)  # RGBA for each index
    bits: int | None = None  # of a stored whole number, where the dtype may not tell
    channels: tuple[tuple[str, str], ...] = ()  # the name and stored dtype of each, in OpenEXR
    picture_channels: int | None = None  # how many are colours and alpha, if others follow them
    is_premultiplied: bool = False
    is_flat: bool = False  # a view or cube map, though its shape may be a panorama's
    colour: Colour | None = None  # overrules the ICC profile
    exposure: float | None = None  # at which high dynamic range is meant to be seen
    format: str = ""  # of the file that this came from
    compression: int | None = None  # OpenEXR's
    quality: int | None = None  # None without loss
    subsampling: str | None = None
    dropped: tuple[str, ...] = ()

    @property
    def pose(self) -> tuple[float, float] | None:
        """Pitch and roll as the tags have them. Zero may mean level or unknown."""
        return pose.tilt(Exif(self.exif), Xmp(self.xmp))

    @property
    def is_label_map(self) -> bool:
        """Whether the values are classes, which must not be blended."""
        return bool(self.palette) or not 8 <= (self.bits or 8) <= 16

    def layout(self, width: int, height: int, looks_stereo: Callable[[], bool]) -> Layout:
        if self.is_flat:
            raise PanokitError("not a 360° panorama: it is a flat view or a cube map")
        return coverage.layout(Xmp(self.xmp), width, height, looks_stereo)

    def placed(self, layout: Layout) -> "Metadata":
        """For pixels that lie so on the sphere."""
        xmp = Xmp(self.xmp)
        coverage.place(xmp, layout)
        return self._with(Exif(self.exif), xmp)

    def levelled(self, rotation: np.ndarray) -> "Metadata":
        """For pixels that out(d) = in(rotation @ d) made level. The identity only zeroes the tags."""
        return (self if is_identity(rotation) else self.without_depictions()).posed(0, 0)

    def turned(self, rotation: np.ndarray) -> "Metadata":
        """For pixels turned by out(d) = in(rotation @ d).

        A zero or absent tilt is unknown and stays so. Otherwise a viewer would undo a correction by hand.
        """
        if is_identity(rotation):
            return self
        cleaned = self.without_depictions()
        exif, xmp = Exif(cleaned.exif), Xmp(cleaned.xmp)
        tilt = pose.tilt(exif, xmp) or (0, 0)
        yaw, pitch, roll = rotation_angles(rotation_matrix(0, *tilt) @ rotation)
        pose.shift_headings(exif, xmp, yaw)
        pose.set_tilt(exif, xmp, *((pitch, roll) if any(tilt) else tilt), add_gpano=any(tilt))
        return cleaned._with(exif, xmp)

    def posed(self, pitch: float, roll: float) -> "Metadata":
        """For unchanged pixels that have this tilt."""
        exif, xmp = Exif(self.exif), Xmp(self.xmp)
        pose.set_tilt(exif, xmp, *tilt_angles(rotation_matrix(0, pitch, roll)[2]))
        return self._with(exif, xmp)

    def projected(self, rotation: np.ndarray, *, is_flat: bool, focal_length_35mm: int = 0) -> "Metadata":
        """For another projection of the pixels, whose centre looks along `rotation`."""
        turned = self.without_depictions().turned(rotation)
        exif, xmp = Exif(turned.exif), Xmp(turned.xmp)
        pose.keep_only_direction(exif, xmp)
        xmp.remove(_OLD_PROJECTION)
        exif.set_optics(focal_length_35mm)
        if focal_length_35mm:
            xmp.set("exif:FocalLengthIn35mmFilm", focal_length_35mm)
        return replace(turned._with(exif, xmp), is_flat=is_flat)

    def restyled(self) -> "Metadata":
        """For pixels that have new colours in the old places."""
        return replace(self.without_depictions(), palette=b"", bits=None if self.is_label_map else self.bits)

    def without_depictions(self) -> "Metadata":
        """Without whatever else pictures the present pixels."""
        xmp = Xmp(self.xmp)
        names = [extra.depicts for extra in self.extras if extra.depicts]
        names += [name for name, starts in _DEPICTIONS.items() if xmp.remove(starts)]
        iptc = photoshop.without_thumbnails(self.iptc)
        names += ["Photoshop thumbnail"] if iptc != self.iptc else []
        extras = tuple(extra for extra in self.extras if not extra.depicts)
        return replace(self, extras=extras, iptc=iptc)._with(Exif(self.exif), xmp).noting(*names)

    def covering(self, width: int, height: int, looks_stereo: Callable[[], bool]) -> "Metadata":
        """With the GPano tags of a picture that is shown at this size."""
        if self.is_flat:
            return self
        xmp = Xmp(self.xmp)
        coverage.describe(xmp, width, height, looks_stereo)
        return self._with(Exif(self.exif), xmp)

    def describing(self, width: int, height: int, thumbnails: Iterable[tuple[bytes, int, int]]) -> "Metadata":
        """For newly encoded pixels, which are stored as they are shown."""
        exif, xmp = Exif(self.exif), Xmp(self.xmp)
        exif.set_upright_size(width, height)
        exif.replace_thumbnail(thumbnails)
        sizes = {"exif:PixelXDimension": width, "exif:PixelYDimension": height}
        sizes |= {"tiff:ImageWidth": width, "tiff:ImageLength": height, "tiff:Orientation": 1}
        for name, value in sizes.items():
            xmp.update(name, value)
        return self._with(exif, xmp)

    def extras_for(self, format: str) -> list[Extra]:
        """Those that go inside a file of this format."""
        return [extra for extra in self.extras if extra.format == format and extra.kind != TRAILER]

    def trailer_for(self, format: str) -> bytes:
        return b"".join(extra.data for extra in self.extras if extra[:2] == (format, TRAILER))

    def noting(self, *dropped: str) -> "Metadata":
        return replace(self, dropped=tuple(dict.fromkeys(self.dropped + dropped)))

    def _with(self, exif: Exif, xmp: Xmp) -> "Metadata":
        # What can't be parsed can't be updated, and a more forgiving reader might find the old pose in it.
        damaged = [f"damaged {name}" for name, part in (("EXIF", exif.damaged), ("XMP", xmp.damaged)) if part]
        return replace(self, exif=b"" if exif.damaged else bytes(exif.data), xmp=xmp.packet()).noting(
            *damaged
        )


def trailer(format: str, data: bytes) -> list[Extra]:
    """What follows the end of a picture. Unless it is padding, it may be a preview or a video."""
    return [Extra(format, TRAILER, data, TRAILER if data.strip(b"\0\xff\r\n ") else "")] if data else []
