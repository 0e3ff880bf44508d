PYTHON ?= python3
BIN := .venv/bin
export PULUMI_SKIP_UPDATE_CHECK := true

.PHONY: setup demo test test-current test-floor lint conformance real bench publish

setup: .venv/.ready
	@$(BIN)/python -c "from pulumi_onchange import toolchain; toolchain.pulumi()"

.venv/.ready: pyproject.toml constraints.txt
	@echo "Installing into .venv, which takes about a minute"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[all,dev]"
	@# Pulumi looks for this file only in site-packages, where an editable install puts nothing.
	@for site in .venv/lib/python3*/site-packages; do mkdir -p $$site/pulumi_onchange && cp components/pulumi_onchange/pulumi-plugin.json $$site/pulumi_onchange; done
	@touch $@

demo: setup
	@tools=$$($(BIN)/python -m real.toolchain --recent) && PATH="$$tools:$$PATH" $(BIN)/python -m tools.demo

test: setup
	tools=$$($(BIN)/python -m real.toolchain --recent) && PATH="$$tools:$$PATH" $(BIN)/pytest --numprocesses 4 --dist worksteal

test-current: setup
	tools=$$($(BIN)/python -m real.toolchain) && PATH="$$tools:$$PATH" $(MAKE) test

test-floor: setup
	tools=$$($(BIN)/python -m real.toolchain --oldest) && PATH="$$tools:$$PATH" $(BIN)/pytest -m floor --numprocesses 4

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --exclude "/(test_|conftest)" components tools conformance real
	$(BIN)/mypy stacks
	$(BIN)/mypy policy/__main__.py
	$(BIN)/mypy __main__.py

conformance: setup
	$(BIN)/pytest conformance --capture=no

# The real provider mostly sleeps between polls, so more workers than cores are of use.
real: setup
	$(BIN)/python -m real.lab $(BIN)/pytest real --verbose --numprocesses 4 --dist load --maxschedchunk 1

bench: setup
	@$(BIN)/python -m tools.bench
	@$(BIN)/python -m tools.bench_audit
	@$(BIN)/python -m tools.bench_status
	@$(BIN)/python -m tools.bench_migrate
	@$(BIN)/python -m tools.bench_rollout
	@$(BIN)/python -m tools.bench_roll
	@$(BIN)/python -m tools.bench_catalog

publish: setup
	$(BIN)/onchange policy publish $(ORG)
