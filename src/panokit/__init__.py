"""Level and restyle 360° panoramas."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from panokit.batch.report import read_report
    from panokit.errors import PanokitError, UnsureTiltWarning
    from panokit.media import Photo, read, write
    from panokit.models.devices import use_device
    from panokit.steady.track import Track
    from panokit.turns import Turn
    from panokit.upright.tilt import Tilt
    from panokit.verbs import estimate_tilt, level, restyle, rotate
    from panokit.video.verbs import estimate_track, level_video, restyle_video, rotate_video
    from panokit.views import cubemap, from_cubemap, view

# ONNX Runtime reports its use to its maker unless this is set before any library imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "PanokitError",
    "Photo",
    "Tilt",
    "Track",
    "Turn",
    "UnsureTiltWarning",
    "cubemap",
    "estimate_tilt",
    "estimate_track",
    "from_cubemap",
    "level",
    "level_video",
    "read",
    "read_report",
    "restyle",
    "restyle_video",
    "rotate",
    "rotate_video",
    "use_device",
    "view",
    "write",
]


# Loaded on first use, so that the command line starts without NumPy and OpenCV.
_HOMES = {
    "batch.report": ("read_report",),
    "errors": ("PanokitError", "UnsureTiltWarning"),
    "media": ("Photo", "read", "write"),
    "models.devices": ("use_device",),
    "steady.track": ("Track",),
    "turns": ("Turn",),
    "upright.tilt": ("Tilt",),
    "verbs": ("estimate_tilt", "level", "restyle", "rotate"),
    "video.verbs": ("estimate_track", "level_video", "restyle_video", "rotate_video"),
    "views": ("cubemap", "from_cubemap", "view"),
}


def __getattr__(name: str) -> object:
    if name in ("media", "nn"):  # the packages that the manual names
        return import_module(f"panokit.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"panokit.{home}"), name)
    raise AttributeError(f"module 'panokit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
