import numpy as np
import pytest

import panokit


@pytest.fixture
def picture(cli):
    """Writes a small smooth panorama, which is another for each seed."""

    def write(name, seed=0, width=128):
        rows, cols = np.mgrid[: width // 2, :width] * (2 * np.pi / width)
        waves = [np.sin(rows) * np.cos(cols + seed), np.sin(rows) * np.sin(cols), np.cos(rows)]
        pixels = (127 + 120 * np.stack(waves, -1)).astype(np.uint8)
        panokit.write(name, pixels)
        return pixels

    return write
