"""The work done on one file. Each operation is a plain value, so it can be sent to any worker."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from panokit import verbs
from panokit.batch.outcome import Outcome
from panokit.errors import PanokitError
from panokit.media import Photo, read_panorama, same_format, write, write_retagged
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
        return Outcome(source, output=target, dropped=write(target, photo, quality=self.quality))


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
        known = self._tagged(photo) if self.from_tags else self.tilt
        tilt = known or verbs.estimate_tilt(photo, model=self.model)
        correction = known or tilt.correction(self.force)
        untouched = Outcome(source, "ok" if correction else "unsure", tilt, target, np.eye(3))
        if correction and self.tags_only:
            write_retagged(source, target, lambda metadata: metadata.posed(tilt.pitch, tilt.roll))
            return untouched
        if (correction is None or correction.angle == 0) and same_format(source, target):
            write_retagged(source, target, lambda tags: tags.levelled(np.eye(3)) if correction else tags)
            return untouched
        result = verbs.level(photo, correction, interpolation=self.interpolation) if correction else photo
        rotation = correction.rotation if correction else np.eye(3)
        return replace(untouched, rotation=rotation, dropped=write(target, result, quality=self.quality))

    def _tagged(self, photo: Photo) -> Tilt:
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
        photo, outcome = read_panorama(source), Outcome(source, output=target)
        if self.leveller:
            tilt = verbs.estimate_tilt(photo, model=self.leveller)
            outcome = replace(outcome, status="unsure", tilt=tilt, rotation=np.eye(3))
            if correction := tilt.correction():
                photo = verbs.level(photo, correction)
                outcome = replace(outcome, status="ok", rotation=correction.rotation)
        photo = verbs.restyle(photo, self.style, seed=self.seed, strength=self.strength)
        return replace(outcome, dropped=write(target, photo, quality=self.quality))
