"""The work done on one file. Each operation is a plain value, so it can be sent to any worker."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from panokit import verbs
from panokit.batch.outcome import Outcome
from panokit.errors import PanokitError
from panokit.media import Metadata, Photo, read_panorama, same_format, write, write_bytes, write_retagged
from panokit.sphere.resample import Interpolation
from panokit.upright.tilt import Tilt


@dataclass(frozen=True)
class EstimateTilt:
    model: str

    def __call__(self, source: Path) -> Outcome:
        tilt = verbs.estimate_tilt(read_panorama(source), model=self.model)
        return Outcome(source, "ok" if tilt.sure else "unsure", tilt)


@dataclass(frozen=True)
class Rotate:
    yaw: float
    pitch: float
    roll: float
    interpolation: Interpolation
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        photo = verbs.rotate(read_panorama(source), self.yaw, self.pitch, self.roll, self.interpolation)
        return _saved(source, target, photo, self.quality)


@dataclass(frozen=True)
class Level:
    model: str
    tilt: Tilt | None = None  # estimated, unless given here or taken from the tags
    from_tags: bool = False
    tags_only: bool = False
    force: bool = False
    interpolation: Interpolation = "cubic"
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        photo = read_panorama(source)
        tilt, estimated = self._tilt(photo), self.tilt is None and not self.from_tags
        untouched = Outcome(source, "ok", tilt, target, np.eye(3))
        if not (tilt.sure or self.force):
            if same_format(source, target):
                write_bytes(target, source.read_bytes())
            else:
                write(target, photo, quality=self.quality)
            return replace(untouched, status="unsure")

        if self.tags_only or tilt.angle == 0 or (estimated and tilt.negligible):

            def retag(metadata: Metadata) -> Metadata:
                return (
                    metadata.posed(tilt.pitch, tilt.roll) if self.tags_only else metadata.levelled(np.eye(3))
                )

            if same_format(source, target):
                write_retagged(source, target, retag)
            else:
                write(target, Photo(photo.pixels, retag(photo.metadata)), quality=self.quality)
            return untouched

        photo = verbs.level(photo, tilt, interpolation=self.interpolation)
        return replace(_saved(source, target, photo, self.quality), tilt=tilt, rotation=tilt.rotation)

    def _tilt(self, photo: Photo) -> Tilt:
        if not self.from_tags:
            return self.tilt or verbs.estimate_tilt(photo, model=self.model)
        if (pose := photo.metadata.pose) is None:
            raise PanokitError("has no pose tags; leave out --from-tags to estimate the tilt")
        return Tilt(*pose)


@dataclass(frozen=True)
class Restyle:
    style: str
    seed: int = 0
    strength: float = 1.0
    leveller: str | None = None  # levels first
    quality: int | None = None

    def __call__(self, source: Path, target: Path) -> Outcome:
        photo = read_panorama(source)
        tilt = verbs.estimate_tilt(photo, model=self.leveller) if self.leveller else None
        if tilt and tilt.sure:
            photo = verbs.level(photo, Tilt(0, 0) if tilt.negligible else tilt)
        photo = verbs.restyle(photo, self.style, seed=self.seed, strength=self.strength)
        outcome = _saved(source, target, photo, self.quality)
        return replace(outcome, tilt=tilt, status="unsure" if tilt and not tilt.sure else "ok")


def _saved(source: Path, target: Path, photo: Photo, quality: int | None) -> Outcome:
    write(target, photo, quality=quality)
    return Outcome(source, output=target, dropped=photo.metadata.dropped)
