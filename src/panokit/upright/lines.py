"""Straight lines in a panorama, as arcs of great circles."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from panokit.sphere.bands import in_bands
from panokit.sphere.cube import POSES
from panokit.sphere.projections import pinhole_rays
from panokit.sphere.resample import pinhole_view
from panokit.sphere.rotations import unit
from panokit.sphere.window import local_mean

LINE_WIDTH = 1024  # of the copy in which lines are found
WALLS = POSES[:4]
FACE_FOV = 96
FACE_SHARE = 0.375  # a face's side over the panorama's width, which about keeps the pixel density
SHORTEST = 7  # pixels of the panorama


@dataclass(frozen=True)
class Lines:
    normals: np.ndarray  # (N, 3) of the planes through the camera and each line
    middles: np.ndarray  # (N, 3) unit directions
    lengths: np.ndarray  # (N,) degrees
    pixel: float  # degrees

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, which: np.ndarray) -> "Lines":
        return Lines(self.normals[which], self.middles[which], self.lengths[which], self.pixel)

    def longest(self, count: int) -> "Lines":
        return self[np.argsort(-self.lengths)[:count]]


def find_lines(grey: np.ndarray, rotation: np.ndarray, faces: tuple[np.ndarray, ...] = POSES) -> Lines:
    """Lines of an (H, W) float picture, in its frame, seen on the faces of a cube turned by `rotation`."""
    width = grey.shape[1]
    grey, side = _even_contrast(grey), round(width * FACE_SHARE)
    ends = [np.empty((0, 2, 3))] * len(faces)

    def detect(which: slice) -> None:
        pose = rotation @ faces[which.start]
        view = pinhole_view(grey, pose, FACE_FOV, (side, side), "cubic")
        found = cv2.createLineSegmentDetector(cv2.LSD_REFINE_STD, scale=0.8).detect(view)[0]
        if found is not None:
            points = found.reshape(-1, 2, 2).astype(np.float64)
            ends[which.start] = (
                unit(pinhole_rays(points[..., 0], points[..., 1], side, side, FACE_FOV)) @ pose.T
            )

    in_bands(detect, len(faces), 1)
    first, last = np.concatenate(ends).transpose(1, 0, 2)
    lengths = np.degrees(2 * np.arcsin(np.linalg.norm(first - last, axis=1) / 2))
    lines = Lines(unit(np.cross(first, last)), unit(first + last), lengths, 360 / width)
    return lines[lengths >= SHORTEST * lines.pixel]


def _even_contrast(grey: np.ndarray) -> np.ndarray:
    """uint8, with faint edges lifted: a white room's corners and a dark street's are a few levels deep."""
    reach = math.ceil(grey.shape[1] / 50)
    detail = grey - local_mean(grey, reach)
    return (detail / (local_mean(np.abs(detail), reach) + 0.02) * 32 + 128.5).clip(0, 255).astype(np.uint8)
