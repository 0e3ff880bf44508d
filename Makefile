PYTHON ?= python3
BIN := .venv/bin
export PULUMI_SKIP_UPDATE_CHECK := true

# Runs the command that follows with a CLI on which everything works.
RECENT = tools=$$($(BIN)/python -m real.toolchain --recent) && PATH="$$tools:$$PATH"
PYTEST = $(RECENT) $(BIN)/pytest --numprocesses 4 --dist worksteal
# The long sweeps: over seeds, stops and intents; over rollouts and rolls; and over releases, installs and examples.
LAWS := tests/laws tests/engine/test_intents.py
ROLLS := tests/engine/test_rolling.py tests/engine/test_rollout.py tests/engine/test_cluster_order.py \
	tests/operate/test_roll.py tests/operate/test_busy_roll.py
RELEASE := tests/release tests/sandbox/test_released_folders.py tests/test_demo.py tests/docs/test_examples.py \
	tests/operate/test_manual.py tests/migrate/test_manual.py tests/review/test_after_merge.py

.PHONY: setup demo test test-laws test-rolls test-release test-floor lint conformance real bench publish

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
	@$(RECENT) $(BIN)/python -m tools.demo

test: setup
	$(PYTEST) $(addprefix --ignore=,$(LAWS) $(ROLLS) $(RELEASE))

test-laws: setup
	$(PYTEST) $(LAWS)

test-rolls: setup
	$(PYTEST) $(ROLLS)

test-release: setup
	$(PYTEST) $(RELEASE)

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
	@$(RECENT) $(BIN)/python -m tools.bench
	@$(RECENT) $(BIN)/python -m tools.bench_audit
	@$(RECENT) $(BIN)/python -m tools.bench_status
	@$(RECENT) $(BIN)/python -m tools.bench_migrate
	@$(RECENT) $(BIN)/python -m tools.bench_rollout
	@$(RECENT) $(BIN)/python -m tools.bench_roll
	@$(RECENT) $(BIN)/python -m tools.bench_catalog

publish: setup
	$(BIN)/onchange policy publish $(ORG)
