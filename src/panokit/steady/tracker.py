"""Follows a camera's rotation from frame to frame, and notices cuts."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from panokit.sphere.pixels import resized
from panokit.sphere.projections import panorama_rays
from panokit.sphere.resample import turn
from panokit.sphere.rotations import angle_between
from panokit.steady.motion import Motion, fit_motion, guess_rotation

WIDTHS = (480, 960)  # of the grey copies; common video sizes reach them by halving
SHORT_SHOT = 5  # frames; fewer may be a flash or a glitch within another shot
_LATITUDES = (65, -50)  # the poles are stretched, and the nadir shows the rig
_CELLS = (16, 5)  # across and down; each gives a few corners, so that no one thing outvotes the rest
_CORNERS_A_CELL = 6
_FEWEST_POINTS = 12
_FEWEST_MATCHES = 24
_BLANK = 1.5  # standard deviation, of 255
_TOLERANCE = 0.5  # pixels
_MISMATCH = 14  # mean difference between two patches, where a frame's standard deviation is _CONTRAST
_CONTRAST = 50
_WELL_PREDICTED = 4  # pixels
_WORN = 2.5  # pixels of parallax, after which the present frame becomes the reference
_LOST_SHARE = 0.25  # or after losing this share of the points
_MISSTITCHED = 0.002  # share of a turn that stitching and rolling shutter make uncertain


class Step(NamedTuple):
    shot: int
    pose: np.ndarray  # takes directions in this frame to those in its shot's first frame
    drift: float  # square degrees of error that the pose has gathered since then


def grey_copy(plane: np.ndarray, white: float = 255) -> np.ndarray:
    """What the tracker looks at, from the brightness of one full sphere."""
    small = resized(plane, WIDTHS[plane.shape[1] >= WIDTHS[1]])
    return cv2.convertScaleAbs(small, alpha=255 / white)


class Tracker:
    """Each frame is turned onto a reference frame by its predicted pose, and corners are followed from there.

    So errors add up only when the reference is replaced, and the projection's distortion cancels. Where the
    prediction is too far off, matched features give another.
    """

    def __init__(self) -> None:
        self._shots: list[_Shot] = []  # the present one, and one that it may only have interrupted
        self._count = 0

    def follow(self, grey: np.ndarray) -> Step | None:
        """None for a frame that shows nothing."""
        view = _View(grey)
        if view.is_blank:
            return None
        for shot in self._shots:
            if step := shot.follow(view):
                keeps_other = shot is self._shots[0] and shot.length < SHORT_SHOT
                self._shots = self._shots if keeps_other else [shot]
                return step
        if len(view.corners) < _FEWEST_POINTS:
            return None
        step = Step(self._count, np.eye(3), 0.0)
        self._count += 1
        self._shots = [_Shot(view, step), *[shot for shot in self._shots if shot.length > 1][-1:]]
        return step


class _View:
    def __init__(self, grey: np.ndarray) -> None:
        self.grey = grey
        self.height, self.width = grey.shape
        self.band = slice(*(round((90 - latitude) / 180 * self.height) for latitude in _LATITUDES))
        self.is_blank = cv2.meanStdDev(grey)[1].item() < _BLANK

    def evened(self, rotation: np.ndarray | None = None) -> np.ndarray:
        """Turned, and without the changes that automatic exposure makes."""
        grey = self.grey if rotation is None else turn(self.grey, rotation, "linear")
        mean, deviation = (value.item() for value in cv2.meanStdDev(grey[self.band]))
        table = (np.arange(256) - mean) * (_CONTRAST / max(deviation, _BLANK)) + 128
        return cv2.LUT(grey, table.clip(0, 255).astype(np.uint8))

    @cached_property
    def picture(self) -> np.ndarray:
        return self.evened()

    @cached_property
    def corners(self) -> np.ndarray:
        found = cv2.goodFeaturesToTrack(self.picture[self.band], 0, 0.002, self.width / 120, blockSize=5)
        points = np.empty((0, 2), np.float32) if found is None else found.reshape(-1, 2)
        points[:, 1] += self.band.start
        cells = self.cells(points)  # the strongest corners come first
        ranks = np.argsort(cells, kind="stable")
        places = np.arange(len(ranks)) - np.searchsorted(cells[ranks], cells[ranks])
        return points[ranks[places < _CORNERS_A_CELL]]

    @cached_property
    def features(self) -> tuple[np.ndarray, np.ndarray | None]:
        finder = cv2.ORB.create(1500, nlevels=4, fastThreshold=7, edgeThreshold=19, patchSize=19)
        points, descriptors = finder.detectAndCompute(self.picture[: self.band.stop + 19], None)
        return np.array([point.pt for point in points]).reshape(-1, 2), descriptors

    def cells(self, points: np.ndarray) -> np.ndarray:
        across = points[:, 0] * (_CELLS[0] / self.width)
        down = (points[:, 1] - self.band.start) * (_CELLS[1] / (self.band.stop - self.band.start))
        return across.astype(int) + _CELLS[0] * down.astype(int).clip(0, _CELLS[1] - 1)

    def rays(self, points: np.ndarray) -> np.ndarray:
        cols, rows = points.astype(np.float64).T
        return panorama_rays(cols, rows, self.width, self.height)

    def degrees(self, pixels: float) -> float:
        return pixels * 360 / self.width

    def coverage(self, points: np.ndarray) -> float:
        """The share of the cells with corners that these points reach."""
        return float(np.isin(np.unique(self.cells(self.corners)), self.cells(points)).mean())


@dataclass
class _Shot:
    reference: _View
    anchor: Step  # of the reference
    length: int = 1

    def __post_init__(self) -> None:
        self._last: np.ndarray = np.eye(3)  # from the latest frame to the reference
        self._speed: np.ndarray = np.eye(3)  # and to the frame before it
        self._most_points = 0

    def follow(self, view: _View) -> Step | None:
        motion = self._followed(view, self._last @ self._speed)
        if motion is None and (guess := self._matched(view)):
            motion = self._followed(view, guess.rotation) or (guess if guess.fits.any() else None)
        if motion is None:
            return None
        angle = np.degrees(np.linalg.norm(cv2.Rodrigues(motion.rotation)[0]))
        drift = self.anchor.drift + motion.error**2 + (_MISSTITCHED * angle) ** 2
        step = Step(self.anchor.shot, self.anchor.pose @ motion.rotation, drift)
        self._last, self._speed = motion.rotation, self._last.T @ motion.rotation
        self._speed = cv2.Rodrigues(cv2.Rodrigues(self._speed)[0])[0]  # rounding would grow by feedback
        self._most_points = max(self._most_points, points := int(motion.fits.sum()))
        self.length += 1
        is_worn = motion.parallax > view.degrees(_WORN) or points < (1 - _LOST_SHARE) * self._most_points
        if (is_worn or points < len(self.reference.corners) / 3) and len(view.corners) >= _FEWEST_POINTS:
            self.reference, self.anchor, self._last, self._most_points = view, step, np.eye(3), 0
        return step

    def _followed(self, view: _View, guess: np.ndarray, retries: int = 2) -> Motion | None:
        reference = self.reference
        moved, found, mismatch = cv2.calcOpticalFlowPyrLK(
            reference.picture, view.evened(guess.T), reference.corners, None, winSize=(16, 16), maxLevel=3
        )
        kept = (found.ravel() > 0) & (mismatch.ravel() < _MISMATCH)
        if kept.sum() < _FEWEST_POINTS:
            return None
        points = reference.corners[kept]
        before, after = reference.rays(points), reference.rays(moved.reshape(-1, 2)[kept]) @ guess
        # A helmet, car roof or logo stays where it is in the frame, while the scene all around it moves.
        free = angle_between(before, after) > view.degrees(_TOLERANCE / 2)
        if free.sum() >= _FEWEST_POINTS and reference.coverage(points[free]) > 0.5:
            points, before, after = points[free], before[free], after[free]
        motion = fit_motion(before, after, guess, view.degrees(_TOLERANCE))
        surprise = angle_between(motion.rotation, guess).max()
        if surprise > view.degrees(_WELL_PREDICTED):
            return (
                self._followed(view, motion.rotation, retries - 1)
                if retries and motion.fits.mean() > 0.3
                else None
            )
        is_sound = motion.fits.sum() >= _FEWEST_POINTS and motion.fits.mean() > 0.5
        return motion if is_sound and reference.coverage(points[motion.fits]) > 0.35 else None

    def _matched(self, view: _View) -> Motion | None:
        """From features, which survive any turn and a step of metres. None fits if it is only a guess."""
        (points, descriptors), (others, other_descriptors) = self.reference.features, view.features
        if descriptors is None or other_descriptors is None:
            return None
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(descriptors, other_descriptors)
        pairs = np.array([(match.queryIdx, match.trainIdx) for match in matches if match.distance < 50])
        if len(pairs) < _FEWEST_POINTS:
            return None
        points = points[pairs[:, 0]]
        before, after = self.reference.rays(points), view.rays(others[pairs[:, 1]])
        guess = guess_rotation(before, after)
        near = angle_between(before, after @ guess.T) < 20
        if near.sum() < _FEWEST_POINTS:
            return None
        motion = fit_motion(before[near], after[near], guess, view.degrees(3 * _TOLERANCE))
        is_sound = motion.fits.sum() >= _FEWEST_MATCHES and motion.fits.mean() > 0.6
        if is_sound and self.reference.coverage(points[near][motion.fits]) > 0.35:
            return motion._replace(error=2 * motion.error)
        return Motion(guess, np.zeros(0, bool), 0, 0)
