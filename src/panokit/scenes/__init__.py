"""Rendered level panoramas of rooms, streets and landscapes, whose gravity is exact."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from panokit.scenes.backdrops import cut_patches
from panokit.scenes.landscape.drawing import render_landscape
from panokit.scenes.renderer import render
from panokit.scenes.rooms import build_room
from panokit.scenes.scene import Dice
from panokit.scenes.streets import build_street

__all__ = ["SCENE_KINDS", "render_scene"]

SCENE_KINDS = ("empty-room", "furnished-room", "street", "landscape")


def render_scene(
    kind: str, seed: int, width: int, textures: Sequence[NDArray[np.uint8]] = ()
) -> NDArray[np.uint8]:
    """Render a random level panorama as RGB, (width // 2, width, 3).

    `textures` are level RGB panoramas from which surfaces, window views and skies are cut. The same
    kind, seed and textures give the same scene at every width. Threads can render side by side.
    """
    if kind not in SCENE_KINDS:
        raise ValueError(f"Unknown scene kind {kind!r}; choose from {', '.join(SCENE_KINDS)}.")
    if width < 16:
        raise ValueError(f"A scene must be at least 16 pixels wide, not {width}.")
    dice = Dice(f"{kind} {seed}")
    if kind == "landscape":
        return render_landscape(dice, textures, width)
    scene = (
        build_street(dice, textures)
        if kind == "street"
        else build_room(dice, textures, kind == "furnished-room")
    )
    return render(scene, cut_patches(dice, textures), width)
