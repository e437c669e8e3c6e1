"""Gets ready whatever will do a command's work: this process and its models, or a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from panokit.batch.looks import Look
from panokit.batch.needs import Models, Needs
from panokit.cli.console import needs_extra, say
from panokit.cli.options import Reading
from panokit.media import srgb_colours
from panokit.models.devices import check_device_name, use_device
from panokit.models.info import ModelInfo, Purpose
from panokit.models.model import load_model, model_folder, shipped_models
from panokit.style.codes import style_code
from panokit.video import is_video

if TYPE_CHECKING:
    from panokit.batch.cluster import Cluster

_SAMPLED = 16  # inputs that each of a cluster's workers looks for before it starts


def open_models(run: Reading, device: str, leveller: str | None = None, looks: Iterable[Look] = ()) -> Models:
    """The device, a user's model and a photo to follow are checked before any work."""
    check_device_name(device)
    kinds = dict.fromkeys(Look(look.style, like=look.like) for look in looks)
    styles = dict.fromkeys(look.style for look in kinds)
    names: list[tuple[str, Purpose]] = [(style, "style") for style in styles]
    if leveller is not None:
        names.append((leveller, "leveller"))
    if not names:
        return Models()
    if run.ray is None:
        use_device(device)
    for name, purpose in names:
        if name not in shipped_models(purpose):
            load_model(name, purpose)
        elif run.ray is None:
            # Loads while the first picture is decoded. If it fails, each file's own attempt says why.
            ThreadPoolExecutor(1).submit(load_model, name, purpose)
    for style in styles:
        if (info := ModelInfo.load(model_folder(style, "style"))).non_commercial:
            say(f"{style}: {info.terms}")
    for look in kinds:
        if example := look.example():
            style_code(load_model(look.style, "style"), look.seed, srgb_colours(example))
    return Models(tuple(names), device)


@contextmanager
def workers_for(
    run: Reading, models: Models, files: Sequence[Path], output: Path | None = None, kept: Sequence[Path] = ()
) -> Iterator["Cluster | int | None"]:
    """Yields the cluster that --ray names, or else the number of threads."""
    if run.ray is None:
        if files and all(map(is_video, files)):  # among pictures, a video fails by itself
            with needs_extra("video"):
                import_module("av")
        yield run.jobs
        return
    with needs_extra("ray"):
        from panokit.batch.cluster import joined
    sample = (file for group in (files, kept) for file in group[:: len(group) // _SAMPLED + 1])
    # One that is missing here too is a failure of its own.
    with joined(run.ray, Needs(models, tuple(filter(Path.exists, sample))), output, run.jobs) as cluster:
        yield cluster
