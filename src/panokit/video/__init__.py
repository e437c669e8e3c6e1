"""360° video: containers, frames and sound. Only this module and `verbs` load without PyAV."""

from collections.abc import Callable
from pathlib import Path

Progress = Callable[[float], None]  # takes the share that is done, and may raise to stop the work
CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
VIDEO_SUFFIXES = frozenset(CONTAINERS)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES
