"""360° video: containers, frames and sound. Its modules need PyAV; this one doesn't."""

from pathlib import Path

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
VIDEO_SUFFIXES = frozenset(CONTAINERS)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES
