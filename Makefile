PYTHON ?= python$(shell cat .python-version)
CORES ?= all
BIN := .venv/bin

.PHONY: run test lint benchmark

run: .venv/requirements.done
	$(BIN)/snakemake --cores $(CORES)

test: .venv/requirements-dev.done .venv/references.done
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: .venv/requirements-dev.done
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow

benchmark: .venv/requirements-dev.done .venv/references.done
	$(BIN)/pip install --quiet --no-deps --requirement envs/requirements-benchmarks.txt
	$(BIN)/python benchmarks/everything.py

.venv/references.done: envs/requirements-references.txt | .venv/requirements-dev.done
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/references --requirement $<
	touch $@

.venv/%.done: envs/%.txt envs/requirements.txt pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement $< --editable .
	touch $@
