"""Levelling trials: level panoramas are tilted by seeded angles, and a leveller says what it sees."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from panokit.evaluation.collection import Entry, load_panorama
from panokit.media import read_panorama, sphere_of
from panokit.sphere.pixels import resized
from panokit.sphere.resample import turn
from panokit.sphere.rotations import angle_between, levelling_rotation, rotation_matrix
from panokit.upright.estimate import FINE_WIDTH
from panokit.upright.tilt import Tilt

BANDS = {"0": "already level", "5": "up to 5°", "25": "up to 25°", "90": "pitch and roll in ±90°"}
RENDERED_WIDTH = 1024

Estimator = Callable[[np.ndarray], Tilt]


@dataclass(frozen=True)
class Subject:
    """A level panorama, loaded when its turn comes."""

    name: str
    scene: str
    load: Callable[[], np.ndarray]


@dataclass(frozen=True)
class Trial:
    subject: Subject
    band: str
    pose: np.ndarray  # that the level picture was turned by
    estimate: Tilt

    @property
    def truth(self) -> Tilt:
        return Tilt.from_up(self.pose[2])

    @property
    def error(self) -> float:
        return float(angle_between(self.estimate.up, self.pose[2]))


def subjects_of(entries: Sequence[Entry]) -> list[Subject]:
    def load(entry: Entry) -> np.ndarray:
        pixels = sphere_of(read_panorama(entry.path, FINE_WIDTH))[0]
        return resized(pixels, FINE_WIDTH) if pixels.shape[1] > FINE_WIDTH else pixels

    return [Subject(entry.path.name, entry.scene or "unlabelled", partial(load, entry)) for entry in entries]


def rendered_subjects(count: int, textures: Sequence[Entry], first_seed: int = 0) -> list[Subject]:
    """Rooms, half of them empty. Training uses none of these seeds."""
    from panokit.scenes import render_scene

    pictures = [load_panorama(entry, RENDERED_WIDTH // 2) for entry in textures[:40]] if count else []
    kinds = [("empty-room", "furnished-room")[index % 2] for index in range(count)]
    return [
        Subject(
            f"{kind} {seed}", f"rendered {kind}", partial(render_scene, kind, seed, RENDERED_WIDTH, pictures)
        )
        for seed, kind in enumerate(kinds, first_seed)
    ]


def draw_pose(band: str, rng: np.random.Generator) -> np.ndarray:
    """Any heading, and a tilt of uniform size towards any side, or the paper's uniform pitch and roll."""
    heading = rotation_matrix(rng.uniform(0, 360))
    if band == "90":
        return heading @ rotation_matrix(0, *rng.uniform(-90, 90, 2))
    up = rotation_matrix(rng.uniform(0, 360), rng.uniform(0, float(band)))[:, 2]
    return heading @ levelling_rotation(up).T


def run_trials(
    estimate: Estimator, subjects: Sequence[Subject], tilts: dict[str, int], seed: int
) -> Iterator[list[Trial]]:
    """Each subject's trials in turn, with `tilts[band]` in each band."""

    def trials_of(index: int, subject: Subject) -> list[Trial]:
        level, trials = subject.load(), []
        for band, count in tilts.items():
            rng = np.random.default_rng([seed, index, int(band)])
            for pose in (draw_pose(band, rng) for _ in range(count)):
                trials.append(Trial(subject, band, pose, estimate(turn(level, pose))))
        return trials

    pool = ThreadPoolExecutor(cv2.getNumThreads())
    try:
        yield from pool.map(trials_of, range(len(subjects)), subjects)
    finally:
        pool.shutdown(cancel_futures=True)
