PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint man samples bench bench-computer

demo: $(VENV)/has-corr
	PATH="$(abspath $(BIN)):$$PATH" sh samples/demo.sh

test: $(VENV)/has-test
	$(BIN)/python -m pytest -n auto

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

man: $(VENV)/has-test
	$(BIN)/python man/generate.py

samples: $(VENV)/has-corr
	$(BIN)/python samples/generate.py

bench: $(VENV)/has-bench
	$(BIN)/python -m tests.bench.speed

bench-computer: $(VENV)/has-corr
	$(BIN)/python -m tests.bench.strength

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-corr: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
