"""panokit demo"""

from pathlib import Path
from typing import Annotated

from typer import Option

from panokit.cli.console import say
from panokit.cli.options import Overwrite
from panokit.errors import PanokitError

SAMPLE = Path(__file__).parents[1] / "samples" / "city.jpg"
PITCH, ROLL = 14.0, -9.0


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to save.")] = Path("demo"),
    overwrite: Overwrite = False,
) -> None:
    """Tilt a bundled panorama, level it, restyle it, and save a before/after sheet."""
    import panokit
    from panokit.media.sheet import captioned_sheet

    paths = [output / f"{name}.jpg" for name in ("tilted", "level", "night", "sheet")]
    if not overwrite and (existing := next(filter(Path.exists, paths), None)):
        raise PanokitError(f"{existing} exists; use --overwrite to replace it")
    tilted = panokit.rotate(panokit.read(SAMPLE), pitch=PITCH, roll=ROLL)
    tilt = panokit.estimate_tilt(tilted)
    level = panokit.level(tilted, tilt)
    night = panokit.restyle(level, "night")
    panels = [("Before", tilted.pixels), ("Levelled", level.pixels), ("Restyled: night", night.pixels)]
    sheet = panokit.Photo(captioned_sheet(panels, 3, 640))
    for path, picture in zip(paths, (tilted, level, night, sheet), strict=True):
        panokit.write(path, picture)
    say(f"Tilted by pitch {PITCH}°, roll {ROLL}°; found pitch {tilt.pitch:.1f}°, roll {tilt.roll:.1f}°")
    print(paths[-1])
