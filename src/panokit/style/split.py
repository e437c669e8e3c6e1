"""From a network that paints a whole picture to gain and light, which work at any size."""

import numpy as np

from panokit.sphere.window import local_mean

MAX_GAIN = 2.0  # more would enlarge the noise of shadows; a lamp there is added as light
DARKEST = 1e-3


def split_picture(source: np.ndarray, result: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gain and light with result = source * gain + light. All are (H, W, 3) float32 panoramas.

    The gain is the local change of brightness, so detail too fine for the network dims with its surroundings.
    """
    gain = np.clip((local_mean(result) + DARKEST) / (local_mean(source) + DARKEST), 0, MAX_GAIN)
    return gain, result - source * gain
