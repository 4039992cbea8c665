ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif

.PHONY: demo test lint bench

demo: .venv/has-rulegen
	$(BIN)/rulegen train examples/flows.csv -o out/demo --force
	$(BIN)/rulegen alerts out/demo examples/tonight.csv

test: .venv/has-test
	$(BIN)/pytest -n auto --dist loadgroup

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(SUITES)

$(BIN)/activate:
	$(PYTHON) -m venv .venv

.venv/has-rulegen: pyproject.toml | $(BIN)/activate
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/has-test .venv/has-bench: .venv/has-%: pyproject.toml | $(BIN)/activate
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@ .venv/has-rulegen
