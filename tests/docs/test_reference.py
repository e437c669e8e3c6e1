import inspect
import re
from pathlib import Path

import pytest
import typer

import panokit
from panokit import nn
from panokit.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(name):
    return (ROOT / name).read_text("utf-8")


def options(command, name):
    yield name, {word for each in command.params for word in each.opts if word.startswith("--")} | {"--help"}
    for word, inner in getattr(command, "commands", {}).items():
        yield from options(inner, f"{name} {word}")


def test_the_command_reference_is_current():
    """If not, run `make reference`."""
    sections = re.split(r"^#+ (?:`(.*)`|Command reference)$", text("docs/cli.md"), flags=re.MULTILINE)[1:]
    listed = {
        name or "panokit": set(re.findall(r"^\* `(?:-\w, )?(--[\w-]+)", section, re.MULTILINE))
        for name, section in zip(sections[::2], sections[1::2], strict=True)
    }
    assert listed == dict(options(typer.main.get_command(app), "panokit"))


def test_the_python_reference_has_every_name_with_its_parameters():
    top, _, tensors = text("docs/python.md").partition("## panokit.nn")
    assert [name for name in nn.__all__ if f"`{name}`" not in tensors] == []
    calls = dict(re.findall(r"^\| `(\w+)(?:\((.*?)\))?`", top, re.MULTILINE))
    assert sorted(calls) == sorted(panokit.__all__)
    for name, listed in calls.items():
        if inspect.isfunction(call := getattr(panokit, name)):
            assert re.findall(r"(?:^|, )(\w+)", listed) == list(inspect.signature(call).parameters), name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", text(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in text("README.md")] == []
