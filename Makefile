PYTHON ?= python3
BIN := .venv/bin

.PHONY: agents demo test lint

demo: .venv/.ready
	$(BIN)/askfirst demo

test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4

lint: .venv/.ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

agents: .agents/.ready

.agents/.ready: agents.txt
	@command -v npm >/dev/null || { echo "make agents needs Node.js 20 or later, with npm." >&2; exit 1; }
	mkdir -p .agents
	npm install --prefix .agents --no-save --no-package-lock --no-audit --no-fund $$(cat agents.txt)
	touch $@

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("askfirst needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.ready: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/.ready-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/.ready
