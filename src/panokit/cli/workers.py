"""Gets ready whatever will do a command's work: this process and its models, or a cluster."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from panokit.batch.needs import Models, Needs
from panokit.cli.console import needs_extra
from panokit.cli.options import Reading
from panokit.models.devices import check_device_name, use_device
from panokit.models.info import Purpose
from panokit.models.model import load_model, shipped_models
from panokit.video import is_video

if TYPE_CHECKING:
    from panokit.batch.cluster import Cluster

_SAMPLED = 16  # inputs that each of a cluster's workers looks for before it starts


def open_models(run: Reading, device: str, leveller: str | None = None, style: str | None = None) -> Models:
    """The device and a user's model are checked before any work."""
    check_device_name(device)
    wanted: tuple[tuple[str | None, Purpose], ...] = (style, "style"), (leveller, "leveller")
    if not (names := tuple((name, purpose) for name, purpose in wanted if name is not None)):
        return Models()
    if run.ray is None:
        use_device(device)
    for name, purpose in names:
        if name not in shipped_models(purpose):
            load_model(name, purpose)
        elif run.ray is None:
            # Loads while the first picture is decoded. If it fails, each file's own attempt says why.
            ThreadPoolExecutor(1).submit(load_model, name, purpose)
    return Models(names, device)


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
