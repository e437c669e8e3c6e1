"""From the direct network's field to a tilt, by fitting one rotation to all of it."""

import numpy as np

from panokit.sphere.projections import panorama_directions, panorama_rays
from panokit.sphere.rotations import best_rotation, unit

FITTED_ROWS = 32


def up_from_field(field: np.ndarray) -> tuple[np.ndarray, float]:
    """Up, and the field's median distance from a pure rotation in degrees.

    The field is (2, H, W) grid positions in -1..1, or (3, H, W) directions. A grid smears where it jumps at
    the seam, which the fit ignores.
    """
    height, width = field.shape[1:]
    step = max(height // FITTED_ROWS, 1)
    upright = panorama_directions(width, height)[::step, ::step].reshape(-1, 3)
    values = field[:, ::step, ::step].reshape(len(field), -1).astype(np.float64)
    sources = unit(values.T) if len(field) == 3 else panorama_rays(values[0] + 0.5, values[1] + 0.5, 2, 2)
    rotation, miss = best_rotation(upright, sources, np.hypot(upright[:, 0], upright[:, 1]))
    return rotation[:, 2], miss
