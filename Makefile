PYTHON ?= python3
BIN := .venv/bin
# One worker for each core, so NumPy must not start threads of its own.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=logical --dist=loadfile

.PHONY: run test test-quick lint sample-data constraints

run: .venv/.installed
	$(BIN)/refusal-lab

test: .venv/.installed-dev
	$(PYTEST)

test-quick: .venv/.installed-dev
	$(PYTEST) -m "not slow"

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

sample-data: .venv/.installed
	$(BIN)/python -m refusal_core.samples.regenerate

# Pins the newest versions that pyproject.toml allows.
constraints: .venv/.installed-dev
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --upgrade --all-extras --no-header --no-annotate \
		--python-version 3.11 pyproject.toml --output-file constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.installed
