"""The model card: how a model was made, from what, on which terms, and how good it is."""

import re
from collections import Counter

from panokit.evaluation.collection import Entry
from panokit.models.info import SETTINGS_FILE, ModelInfo
from panokit.training.checkpoint import Position
from panokit.training.task import Task

NON_COMMERCIAL = re.compile(
    r"(?<![a-z])NC(?![a-z])|non.?commercial|non.?profit|research|academic|personal", re.IGNORECASE
)


def terms_of(entries: list[Entry]) -> tuple[str, bool]:
    """The terms that the training pictures put on a model, and whether they rule out commercial use."""
    licences = sorted({entry.licence for entry in entries})
    if restricted := list(filter(NON_COMMERCIAL.search, licences)):
        return f"Non-commercial use only: trained on pictures under {'; '.join(restricted)}.", True
    if "" in licences:
        return "The terms of its training pictures apply; they were not all recorded.", False
    return f"Trained on pictures under {', '.join(licences)}; keep the card's credits with the model.", False


def model_card(name: str, command: str, task: Task, info: ModelInfo, position: Position, figures: str) -> str:
    credits = Counter(
        (entry.author or "not recorded", entry.licence or "not recorded") for entry in task.entries
    )
    rows = "".join(
        f"| {_as_text(author)} | {_as_text(licence)} | {count} |\n"
        for (author, licence), count in credits.most_common()
    )
    counts = ", then ".join(map(str, position.processes))
    team = f", on {counts} processes with a batch each" if max(position.processes, default=1) > 1 else ""
    return f"""# {_as_text(name)}

{task.summary}

## Training

    {command}

Seed {task.settings.seed}, {position.step:,} steps, {position.seconds / 60:.1f} minutes{team}. \
Every setting is in `{SETTINGS_FILE}`.

## Data

| Credit | Licence | Pictures |
|---|---|---|
{rows}
{task.other_sources}

## Terms

{_as_text(info.terms)}

## Figures

{figures}"""


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))
