"""Contenders that are whole command lines, from a JPEG to a JPEG."""

import sys
from pathlib import Path

from timing import Call, Cost, run

PANOKIT = (sys.executable, "-m", "panokit")


def whole(*words: object) -> Call:
    return lambda *_: run(words)


def panokit(verb: str, source: Path, scratch: Path) -> Call:
    """For a folder, the cost is that of a file."""
    count = len(list(source.iterdir())) if source.is_dir() else 1
    # Forced, since an unsure picture would only be copied.
    command = [*PANOKIT, verb, source, "-o", scratch / "out", "--overwrite", *["--force"] * (verb == "level")]

    def call(*_: float) -> Cost:
        wall, cpu, megabytes = run(command)
        return Cost(wall / count, cpu / count, megabytes)

    return call


def ffmpeg(source: Path, pitch: float, roll: float, scratch: Path) -> Call:
    """It is handed the angles."""
    v360 = f"v360=e:e:pitch={-pitch}:roll={-roll}:rorder=rpy:interp=cubic"
    return whole(
        "ffmpeg", "-nostdin", "-v", "error", "-y", "-i", source, "-vf", v360, "-q:v", 2, scratch / "v360.jpg"
    )


def hugin(source: Path, width: int, scratch: Path) -> Call:
    """Finds vertical lines, solves for the angles, and turns the picture with its cubic kernel."""
    project = scratch / "hugin.pto"
    canvas = ["--projection=2", "--fov=360x180", f"--canvas={width}x{width // 2}"]
    return lambda *_: run(
        ["pto_gen", "-p", 4, "-f", 360, "-o", project, source],
        ["linefind", "-o", project, project],
        # It refuses a picture in which no line was found, and that one is rendered as it is.
        ["sh", "-c", 'grep -q "^c " "$0" || exit 0; autooptimiser -n -o "$0" "$0"', project],
        ["pano_modify", *canvas, "-o", project, project],
        ["nona", "-m", "JPEG", "-z", 95, "-o", scratch / "nona", project],
    )
