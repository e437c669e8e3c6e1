"""Things that follow the camera and not gravity: tripods, hands, helmets, car roofs and logo patches.

Without them a network reads the tilt from whatever is at a picture's old nadir, which fails on real photos.
"""

import numpy as np
import torch
from torch import Tensor

from panokit.nn.resample import panorama_grid, transformed
from panokit.training.augment import sometimes, uniform


def with_camera_marks(pictures: Tensor, mounts: Tensor) -> Tensor:
    """Cover the nadir of a camera, where (B, 3, 3) `mounts` take the picture's directions to its frame."""
    rays = transformed(panorama_grid(pictures.shape[-1], pictures.shape[-2], pictures.device), mounts)
    x, y, z = rays.permute(0, 3, 1, 2).split(1, 1)
    # Some rigs leave a hole at both poles.
    depth = torch.where(sometimes(pictures, 0.15), z.abs(), -z)
    around = torch.atan2(x, y)
    lobes = uniform(pictures, 1, 4).floor()
    outline = 1 + sometimes(pictures, 0.6) * uniform(pictures, 0, 0.6) * torch.cos(lobes * around)
    radius = uniform(pictures, 0.35, 1.0).square() * np.radians(50) * outline
    covered = ((depth - radius.cos()) * 80).clamp(0, 1)

    colour = uniform(pictures, 0, 1).square() * uniform(pictures, 0.7, 1.1, 3)
    texture = (pictures.roll(1, 0).flip(-2) - 0.45) * uniform(pictures, -0.5, 1).clamp(min=0)
    rings = (
        (torch.sin(depth * 150) * torch.sin(around * 9) > 0.3) * sometimes(pictures, 0.25) * (0.6 - colour)
    )
    return torch.lerp(pictures, (colour + texture + rings).clamp(0, 1), covered)
