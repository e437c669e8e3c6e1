"""Level and restyle 360° panoramas."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from panokit.batch.report import read_report
    from panokit.errors import PanokitError, UnsureTiltWarning
    from panokit.media import Photo, read, write
    from panokit.turns import Turn
    from panokit.upright.tilt import Tilt
    from panokit.verbs import estimate_tilt, level, restyle, rotate

__all__ = [
    "PanokitError",
    "Photo",
    "Tilt",
    "Turn",
    "UnsureTiltWarning",
    "estimate_tilt",
    "level",
    "read",
    "read_report",
    "restyle",
    "rotate",
    "write",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts without NumPy and OpenCV.
    if name not in __all__:
        raise AttributeError(f"module 'panokit' has no attribute {name!r}")
    modules = (
        import_module(f"panokit.{home}") for home in ("errors", "media", "verbs", "turns", "batch.report")
    )
    return next(getattr(module, name) for module in modules if hasattr(module, name))


def __dir__() -> list[str]:
    return __all__
