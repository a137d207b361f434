PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint

install: .venv/installed

demo: .venv/installed
	$(BIN)/ccrawl-assets demo

test: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ccrawl-assets needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# Installing again is what recompiles a changed .pyx file.
SOURCES := pyproject.toml setup.py constraints.txt $(shell find ccrawl_assets -name '*.pyx' -o -name '*.pxd')

.venv/installed: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev,cluster]'
	touch $@ .venv/installed
