"""How a long job, such as a video, says how far it is and hears that it should stop."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda share: None)


def progress(share: float, start: float = 0, stop: float = 1) -> None:
    """`share` is done of the stage from `start` to `stop`. Raises CancelledError once the batch has ended."""
    listener.get()(start + share * (stop - start))
