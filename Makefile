PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint broker bench papers chaos lock

demo: .venv/installed
	@$(BIN)/clickmine demo

test: .venv/installed-dev
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

broker: .venv/installed-dev
	@$(BIN)/python -m tests.broker

lock: | $(BIN)/python
	$(BIN)/python -m venv --clear .cache/lock
	.cache/lock/bin/pip install --quiet --editable '.[bench]'
	.cache/lock/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("clickmine needs Python 3.11 or newer")'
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
