PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint types

$(BIN)/.installed: pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: $(BIN)/.installed
	mkdir -p build/demo
	$(BIN)/budwood train examples/restaurant/v1.dm --logs examples/restaurant/logs.jsonl -o build/demo/v1.bud
	$(BIN)/budwood extend build/demo/v1.bud examples/restaurant/v2.dm --logs examples/restaurant/logs.jsonl -o build/demo/v2.bud

test: $(BIN)/.installed
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 2 --dist loadfile

lint: types
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports

types: $(BIN)/.installed
	mkdir -p build/typing/budwood
	for part in dsl compiler runtime cli; do ln -sfn ../../../$$part build/typing/budwood/$$part; done
	$(BIN)/mypy
