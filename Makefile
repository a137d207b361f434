PYTHON ?= python3
BIN := .venv/bin
TORCH ?= torch==2.13.0
# pip takes minutes over these dependencies.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt \
	--reinstall-package ccrawl-assets --editable
# Without cached bytecode, each start of Dagster takes twice as long.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-slow test-transformers stand-ins lint

install: .venv/installed

demo: .venv/installed
	$(BIN)/ccrawl-assets demo

test: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist worksteal -m 'not slow and not transformers'

test-slow: .venv/installed-dev
	$(BIN)/pytest -n 3 --dist worksteal -m slow

# transformers 5 brings an older tokenizers with another API, so it is installed beside the usual packages.
test-transformers: .venv/installed-dev
	mkdir -p build
	$(BIN)/uv pip compile --quiet --python $(BIN)/python --extra transformers --no-annotate pyproject.toml \
		| grep -E '^(transformers|tokenizers|safetensors|sympy|mpmath|networkx|typer)==' > build/transformers.txt
	$(BIN)/pip install --quiet --no-deps --no-compile --upgrade --target build/transformers -r build/transformers.txt $(TORCH)
	PYTHONPATH=$(CURDIR)/build/transformers $(BIN)/pytest -k 'transformers or counts_tokens' -n 2

stand-ins: .venv/installed-dev
	@$(BIN)/python -m ccrawl_assets_tests.servers

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ccrawl-assets needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

# Installing again is what recompiles a changed .pyx file.
SOURCES := pyproject.toml setup.py constraints.txt $(shell find ccrawl_assets -name '*.pyx' -o -name '*.pxd')

.venv/installed: $(SOURCES) | $(BIN)/uv
	@echo "Installing and compiling, which takes a minute or two."
	$(INSTALL) .
	touch $@

.venv/installed-dev: $(SOURCES) | $(BIN)/uv
	$(INSTALL) '.[dev,cluster,examples,training]'
	touch $@ .venv/installed
