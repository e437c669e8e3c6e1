"""What the scene reader learns from: rendered scenes, whose truth is exact, and real ones with rough labels.

A real panorama's labels are spread from a few hundred named points, by a linear classifier of trunk tokens.
"""

import csv
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from panokit.errors import PanokitError
from panokit.nn.compact.reader import CELL, READER_WIDTH, SURFACES
from panokit.nn.layers import upsample_sphere
from panokit.scenes.scene import PLANT
from panokit.scenes.surveys import survey_scene
from panokit.training.sky import sky_matte

POINTS_FILE = Path(__file__).with_name("surface_points.csv")
CLASSES = (*SURFACES, "sky")
CLASSIFIER_DECAY = 0.02
FARTHEST = 400.0  # metres
CLEAR_ROWS = READER_WIDTH // 2 * 15 // 36  # down to 15 degrees above the horizon


class Example(NamedTuple):
    """A picture and its (H, W, C) float16 maps. None and NaN are unknown."""

    picture: np.ndarray
    sky: np.ndarray
    surfaces: np.ndarray  # at stride 4
    window: np.ndarray | None = None
    distance: np.ndarray | None = None


def rendered_example(kind: str, seed: int, textures: list[np.ndarray]) -> Example:
    survey = survey_scene(kind, seed, READER_WIDTH, textures)
    surfaces = _quartered(
        np.eye(len(SURFACES), dtype=np.float32)[survey.surface] * (1 - survey.sky[..., None])
    )
    maps = survey.sky, surfaces, survey.window, np.log(survey.distance.clip(0.5, FARTHEST))
    return Example(survey.picture, *map(_stored, maps))


def real_examples(names: list[str], pictures: list[np.ndarray], tokens: list[Tensor]) -> list[Example]:
    """From panoramas' file names, pixels and (C, rows, cols) tokens."""
    tokens = [maps.float().cpu() for maps in tokens]
    weights = _classifier(dict(zip(names, tokens, strict=True)))
    examples = []
    for picture, maps in zip(pictures, tokens, strict=True):
        logits = torch.einsum("cyx,ck->kyx", maps, weights)
        logits[-1, logits.shape[1] // 2 :] = -torch.inf  # snow and water are not sky
        chances = upsample_sphere(logits.softmax(0)[None], CELL)[0].numpy()
        sky = sky_matte(picture, chances[-1], chances[PLANT])
        surfaces = _quartered(np.dstack(list(chances[:-1])) * (sky < 0.5)[..., None])
        examples.append(Example(picture, _stored(sky), _stored(surfaces)))
    return examples


def open_skies(examples: list[Example]) -> list[np.ndarray]:
    """The skies that nothing reaches into, stretched down to the horizon and mirrored below it."""
    tops = (
        example.picture[:CLEAR_ROWS]
        for example in examples
        if np.mean(example.sky[:CLEAR_ROWS] > 0.9) > 0.997
    )
    halves = (cv2.resize(top, (READER_WIDTH, READER_WIDTH // 4)) for top in tops)
    return [np.vstack([half, half[::-1]]) for half in halves]


def _classifier(tokens: dict[str, Tensor]) -> Tensor:
    """(C, len(CLASSES)) weights of a logistic regression."""
    with POINTS_FILE.open(encoding="utf-8") as file:
        points = [point for point in csv.DictReader(file) if point["file"] in tokens]
    if not points:
        raise PanokitError(
            f"the scene reader learns from the panoramas that {POINTS_FILE} names; none is here"
        )
    cells = READER_WIDTH / CELL / 360
    known = torch.stack(
        [
            tokens[p["file"]][
                :, int((90 - float(p["latitude"])) * cells), int((180 + float(p["longitude"])) * cells)
            ]
            for p in points
        ]
    )
    classes = torch.tensor([CLASSES.index(point["surface"]) for point in points])
    weights = torch.zeros(known.shape[1], len(CLASSES), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=100)

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = F.cross_entropy(known @ weights, classes) + CLASSIFIER_DECAY * weights.square().sum()
        value.backward()
        return value

    optimizer.step(loss)
    return weights.detach()


def _quartered(maps: np.ndarray) -> np.ndarray:
    return cv2.resize(maps, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)


def _stored(maps: np.ndarray) -> np.ndarray:
    return np.atleast_3d(maps).astype(np.float16)
