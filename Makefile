PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint broker bench papers chaos lock schema

demo: .venv/installed
	@$(BIN)/clickmine demo

# Every index in a kernel is checked. The test of the image compiles them as users get them.
test: export NUMBA_BOUNDSCHECK = 1
test: export NUMBA_CACHE_DIR = $(CURDIR)/.cache/checked-kernels
test: export PYTHONDONTWRITEBYTECODE =
test: .venv/installed-dev
	$(BIN)/python -m clickmine.pipeline.warm_up
	$(BIN)/python -m tests.broker $(BIN)/pytest -n 4 --dist worksteal $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

broker: .venv/installed-dev
	@$(BIN)/python -m tests.broker

chaos: .venv/installed-dev
	$(BIN)/python -m tests.broker.chaos $(ARGS)

bench: PARTS ?= peers scaling findings hostile worker settings latency workers formats files state restores quiet
papers: PARTS ?= tdmcs nsp-ds
bench papers: .venv/installed-bench
	@$(BIN)/python -m benchmarks $(PARTS) $(if $(DATA),--data "$(DATA)") $(ARGS)

schema: .venv/installed
	$(BIN)/python -m clickmine.report.schema > schemas/snapshot.schema.json

lock: | $(BIN)/python
	$(BIN)/python -m venv --clear .cache/lock
	.cache/lock/bin/pip install --quiet --editable '.[bench]'
	.cache/lock/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("clickmine needs Python 3.15 or newer")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing clickmine into .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing clickmine and its test tools into .venv"
	@$(INSTALL) --editable '.[dev]'
	@$(INSTALL) --editable '.[peers]' || echo "pyfim needs a C compiler; the tests against it will be skipped"
	@touch $@ .venv/installed

.venv/installed-bench: .venv/installed-dev
	@$(INSTALL) --editable '.[bench]'
	@touch $@
