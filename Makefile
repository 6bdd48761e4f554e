PYTHON ?= python3
BIN := .venv/bin
# A worker that runs out of tests takes some from another.
PARALLEL := --numprocesses auto --dist worksteal

# The tests start hundreds of processes, and without the bytecode cache each would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-all test-postgres lint requirements

install: .venv/installed

demo: .venv/installed
	$(BIN)/python -m config.demo $(BIND)

test: .venv/installed
	$(BIN)/python -m pytest $(PARALLEL) -m "not slow" $(ARGS)

test-all: .venv/installed
	$(BIN)/python -m pytest $(PARALLEL) $(ARGS)

test-postgres: .venv/installed
	$(BIN)/python -m tests.on_postgres $(PARALLEL) -m database $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Run this after changing the dependencies in pyproject.toml.
requirements: .venv/installed
	$(BIN)/uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-annotate \
		--custom-compile-command "make requirements" pyproject.toml --output-file requirements.txt

.venv/installed: requirements.txt
	@echo "Installing Linkloom's packages and its test tools into .venv. The first time takes a few minutes."
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt
	touch $@
