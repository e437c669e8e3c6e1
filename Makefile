PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test reference

demo: .venv/base.installed
	$(BIN)/panokit demo -o demo --overwrite

test: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

reference: .venv/base.installed
	$(BIN)/typer panokit.cli utils docs --name panokit --title 'Command reference' --output docs/cli.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/dev.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
