"""Messages and progress, on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from panokit.errors import missing_extra


def printable(text: str) -> str:
    """A file's name may hold line breaks and terminal codes; it stays one line of text."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes how much is done. Draws on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True, soft_wrap=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, error.name) from error
