PYTHON ?= python3
BIN := .venv/bin

.PHONY: bench conformance agents frameworks srt demo test lint

demo: .venv/.ready
	$(BIN)/askfirst demo

# ALL=1 adds the slow tests: the real CLIs and frameworks, srt, Ray, Chromium, and those that start many processes.
test: lint
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist worksteal $(if $(ALL),,-m "not slow")

lint: .venv/.ready-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

agents: .agents/.ready

.agents/.ready: agents.txt
	@command -v npm >/dev/null || { echo "make agents needs Node.js 20 or later, with npm." >&2; exit 1; }
	mkdir -p .agents/opencode2
	npm install --prefix .agents --no-save --no-package-lock --no-audit --no-fund $$(grep -v '^@opencode/cli@' agents.txt)
	@# OpenCode 2 has the same command as OpenCode 1, so it gets a folder of its own.
	npm install --prefix .agents/opencode2 --no-save --no-package-lock --no-audit --no-fund $$(grep '^@opencode/cli@' agents.txt)
	touch $@

# The sandbox of macOS, for the slow tests. It needs Node.js 22.12, and on Linux ripgrep.
srt: .agents/srt/.ready

.agents/srt/.ready: core/sandbox/srt.py
	mkdir -p $(@D)
	npm install --prefix $(@D) --no-save --no-package-lock --no-audit --no-fund \
		@anthropic-ai/sandbox-runtime@$$(sed -n 's/^TESTED_VERSION = "\(.*\)"/\1/p' $<)
	touch $@

frameworks: .frameworks/langgraph/.ready .frameworks/openai-agents/.ready

# Each has an environment of its own, since LangGraph needs an older MCP library than askfirst.
.frameworks/%/.ready: examples/frameworks/%/requirements.txt examples/frameworks/%/constraints.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/python -m pip install -q -r $(word 1,$^) -c $(word 2,$^)
	touch $@

conformance: .venv/.ready-dev
	$(BIN)/python tests/conformance.py npx --yes @modelcontextprotocol/conformance@0.1.16

bench: .venv/.ready .bench/.ready
	$(BIN)/python benchmarks/speed/measure.py .bench/bin/python
	$(BIN)/python benchmarks/survey.py
	$(BIN)/python benchmarks/big_repository.py

# Inspect has an environment of its own, so that neither harness changes the other's libraries.
.bench/.ready:
	$(PYTHON) -m venv .bench
	.bench/bin/python -m pip install -q inspect-ai==0.3.298 openai==3.76.1
	touch $@

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("askfirst needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.ready: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	touch $@

.venv/.ready-dev: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/.ready
