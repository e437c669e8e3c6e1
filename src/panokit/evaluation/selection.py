"""Which pictures of a collection count, by the same rules for training and for measuring."""

from collections.abc import Collection

from panokit.errors import PanokitError
from panokit.evaluation.collection import Entry


def in_daylight(entries: list[Entry], skipped_scenes: Collection[str]) -> list[Entry]:
    return [entry for entry in entries if entry.light in ("", "day") and entry.scene not in skipped_scenes]


def of_look(entries: list[Entry], look: str | None, skipped_scenes: Collection[str]) -> list[Entry]:
    """By their labels, or else by a subfolder's name. Photos that show only one look need no name for it."""
    usable, look = [entry for entry in entries if entry.scene not in skipped_scenes], (look or "").lower()
    looks = sorted({entry.light for entry in usable} - {""})
    if looks and look not in looks and (look or len(looks) > 1):
        raise PanokitError(f"the photos show {', '.join(looks)}; choose one of these with --look")
    if look and looks:
        return [entry for entry in usable if entry.light == look]
    # An unlabelled photo's group is its path within the folder.
    return [entry for entry in usable if look and look in entry.group.lower().split("/")[:-1]] or usable


def tested(entries: list[Entry]) -> tuple[list[Entry], str]:
    """The pictures to measure on, and a few words on which they are."""
    split = [entry for entry in entries if entry.split == "test"]
    return (split, "the test split") if split else (entries, "all the data, which has no test split")
