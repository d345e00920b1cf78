PYTHON ?= python3
VENV ?= .venv
BENCH_VENV ?= .venv-bench
TESTS ?= -n auto --dist loadfile
BIN := $(VENV)/bin

.PHONY: demo test quick docs oldest lint bench

demo: $(VENV)/with-app
	$(BIN)/casebayes demo

test: $(VENV)/with-test
	$(BIN)/pytest $(TESTS)

quick: $(VENV)/with-test
	$(BIN)/pytest $(TESTS) -m "not slow"

docs: $(VENV)/with-docs
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --doctree-dir build/doctrees docs build/manual
	@echo "Open build/manual/index.html"

# Every dependency at its floor. The tools that test them stay current.
oldest:
	$(PYTHON) -m venv --clear .venv-oldest
	.venv-oldest/bin/python -m pip install --quiet uv
	.venv-oldest/bin/uv pip compile --quiet --python .venv-oldest/bin/python --resolution lowest-direct \
		--extra cluster --extra oidc --extra postgres --output-file .venv-oldest/floors.txt pyproject.toml >/dev/null
	.venv-oldest/bin/uv pip install --quiet --python .venv-oldest/bin/python -c .venv-oldest/floors.txt -e '.[test]'
	.venv-oldest/bin/pytest $(TESTS)

lint: $(VENV)/with-test $(VENV)/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers get an environment of their own.
bench:
	$(MAKE) VENV=$(BENCH_VENV) $(BENCH_VENV)/with-bench
	$(BENCH_VENV)/bin/python benchmarks/run_all.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/with-app: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$*]'
	touch $@
