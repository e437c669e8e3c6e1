"""The styles on offer. A request picks one by name, and can't name a folder."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from panokit.batch.looks import Look
from panokit.errors import PanokitError
from panokit.models.model import load_model, shipped_models
from panokit.web.review import Review


class Styles:
    def __init__(self, review: Review, own: Sequence[Path] = ()) -> None:
        self._review = review
        self.infos = shipped_models("style")
        self._models = {name: name for name in self.infos}
        for folder in map(Path.resolve, own):
            name = str(folder) if folder.name in self.infos else folder.name
            self.infos[name], self._models[name] = load_model(folder, "style").info, str(folder)
        self._names = {model: name for name, model in self._models.items()}

    def chosen(self, name: str, seed: int, strength: float, before: Look | None = None) -> Look:
        """The look for a request. While the style stays, so does any photo that it follows."""
        if name not in self._models:
            raise self._not_offered(name)
        like = before.like if before and self.name_of(before) == name else None
        return Look(self._models[name], seed, strength, like)

    def name_of(self, look: Look) -> str:
        return self._offered_as(look) or look.style

    def checked(self, look: Look) -> Look:
        """A report may have come with the folder, so it reaches no further than the command line did."""
        if (name := self._offered_as(look)) is None:
            raise self._not_offered(look.style)
        folder = self._review.folder
        like = look.like and folder.report.parent / look.like
        if like and not (like in self._review.examples or folder.holds(like)):
            advice = "start with --from and a report that names it, or choose another style"
            raise PanokitError(f"its style follows {look.like}, which is outside the folder; {advice}")
        return replace(look, style=self._models[name], like=like)

    def _offered_as(self, look: Look) -> str | None:
        if look.style in self._names:
            return self._names[look.style]
        return self._names.get(os.path.realpath(self._review.folder.report.parent / look.style))

    def _not_offered(self, style: str) -> PanokitError:
        return PanokitError(
            f"the style {style} isn't one of {', '.join(self._models)}; add yours with --style"
        )
