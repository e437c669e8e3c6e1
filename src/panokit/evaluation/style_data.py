"""The pictures that a style is measured on, and the views that are cut from them."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry, evenly, hold_out, read_collection, rgb_copy, without_test
from panokit.evaluation.selection import in_daylight, of_look, tested
from panokit.media import read, srgb_colours
from panokit.sphere.pixels import is_panorama
from panokit.sphere.resample import pinhole_view
from panokit.sphere.rotations import rotation_matrix

PAPER_WIDTH = 512
VIEW_SIDE, VIEW_FOV = 128, 90
MOST_PICTURES = 2000  # of one kind; enough for draws of 1,000 that differ


@dataclass(frozen=True)
class Days:
    entries: list[Entry]
    scope: str


@dataclass(frozen=True)
class RealPhotos:
    entries: list[Entry]
    scope: str
    fitting: list[Entry]  # outside the test split, for a baseline to learn from


def choose_days(data: Path, split: str, scene: str, skipped: set[str], validation_share: float) -> Days:
    entries = read_collection(data)
    if split == "validation":
        held = hold_out(in_daylight(without_test(entries), skipped), validation_share)[1]
        chosen, scope = held, "the validation split"
    else:
        chosen, scope = tested(entries)
        chosen = in_daylight(chosen, skipped)
    chosen = [entry for entry in chosen if scene in ("", entry.scene)]
    if not chosen:
        raise PanokitError(f"{data}: no {scene or 'outdoor'} daylight panoramas in {scope}")
    return Days(evenly(chosen, MOST_PICTURES), scope)


def choose_photos(data: Path, split: str, look: str, skipped: set[str]) -> RealPhotos:
    entries = read_collection(data)
    wanted = set(of_look(entries, look, skipped))
    fitting = [entry for entry in without_test(entries) if entry in wanted]
    if split == "test":
        chosen, scope = tested(entries)
        chosen = [entry for entry in chosen if entry in wanted]
    elif held := [entry for entry in fitting if entry.split == "validation"]:
        chosen, scope = held, "the validation split"
    else:
        chosen, scope = fitting, "the training split, which a style may have learnt from"
    if not chosen:
        raise PanokitError(f"{data}: no {look or 'outdoor'} photos in {scope}")
    return RealPhotos(evenly(chosen, MOST_PICTURES), scope, evenly(fitting, MOST_PICTURES))


def match_outputs(folder: Path, days: list[Entry]) -> dict[Entry, Entry]:
    """Another tool's result for each panorama. A row of only some couldn't be set beside the others."""
    results = read_collection(folder)
    stems = {day.path.stem for day in days}
    for entries, place in ((days, "the panoramas"), (results, folder)):
        for stem, count in Counter(entry.path.stem for entry in entries).items():
            if count > 1 and stem in stems:
                raise PanokitError(f"{count} files in {place} are named {stem}; results are matched by name")
    by_stem = {result.path.stem: result for result in results}
    if missing := sorted(stems - set(by_stem)):
        raise PanokitError(f"{folder}: no result for {len(missing)} of the panoramas, such as {missing[0]}")
    return {day: by_stem[day.path.stem] for day in days}


def horizon_views(panorama: np.ndarray, count: int, seed: int) -> list[np.ndarray]:
    """Evenly spaced, from a random heading."""
    yaws = np.random.default_rng(seed).uniform(0, 360) + np.arange(count) * 360 / count
    return [
        pinhole_view(panorama, rotation_matrix(yaw), VIEW_FOV, (VIEW_SIDE,) * 2, "linear") for yaw in yaws
    ]


def real_views(entries: list[Entry], count: int) -> list[np.ndarray]:
    """The middle square of each photo, and `count` horizon views of each panorama."""
    views = []
    for index, entry in enumerate(entries):
        pixels = srgb_colours(read(entry.path, min_width=PAPER_WIDTH))
        height, width = pixels.shape[:2]
        if is_panorama(width, height):
            views += horizon_views(rgb_copy(pixels, PAPER_WIDTH), count, index)
        else:
            side = min(height, width)
            square = pixels[(height - side) // 2 :, (width - side) // 2 :][:side, :side]
            views.append(rgb_copy(square, VIEW_SIDE, VIEW_SIDE))
    return views
