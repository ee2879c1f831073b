# Needs only Python 3.11 to 3.14 and make. Everything is installed into .venv.
PYTHON ?= python3
EXTRAS ?= dev
BIN := .venv/bin
# uv installs no bytecode, and with none every process that a test starts would compile spaCy anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: setup demo test lint notebooks neo4j neo4j-stop

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "hgmem needs Python 3.11 to 3.14: make PYTHON=python3.13 ...")'
	@$(PYTHON) -c 'import platform, sys; sys.exit(0 if sys.platform != "linux" or platform.libc_ver()[0] == "glibc" else "hgmem needs glibc: onnxruntime has no wheel for Alpine or other musl systems.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(BIN)/hgmem: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable .
	@touch $@

.venv/extras-$(EXTRAS): pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[$(EXTRAS)]'
	@touch $@

setup: .venv/extras-$(EXTRAS)

demo: $(BIN)/hgmem
	@$(BIN)/hgmem demo

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: setup
	$(BIN)/python notebooks/refresh.py

neo4j: $(BIN)/hgmem
	@$(BIN)/python tests/neo4j_server/server.py start

neo4j-stop: $(BIN)/hgmem
	@$(BIN)/python tests/neo4j_server/server.py stop
