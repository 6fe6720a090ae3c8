PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo env install test test-gpu lint servers chaos bench bench-gpu check-image check-fleet-files

demo: .venv/installed
	$(BIN)/longtake render "a red ball on a black background" --model demo --seconds 60 --seed 1 \
		--at "15=a green ball on a black background" \
		--at "30=a blue ball on a white background" \
		--at "45=a yellow ball on a black background" \
		--output demo.mp4

install: .venv/installed

env:
	$(PYTHON) scripts/make_env.py

# Many tests wait for a lease or a timeout, so a third process fills the time of two cores.
test: servers
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(if $(CI),,-m "not slow")

test-gpu: .venv/installed-dev
	TEST_DEVICE=cuda $(BIN)/pytest --numprocesses 2 $$(grep -rl --include='test_*.py' tests.support.device tests)

lint: servers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$$PATH:$(CURDIR)/.servers/bin" node_modules/.bin/biome ci --error-on-warnings

servers: .venv/installed-dev
	$(BIN)/python -m tests.support.programs

chaos: servers
	$(BIN)/python -m tests.chaos $(ARGS)

bench: servers
	$(BIN)/python -m benchmarks $(ONLY)

bench-gpu: .venv/installed
	$(BIN)/python -m benchmarks.gpu $(ARGS)

check-image:
	scripts/check_image.sh $(ARGS)

check-fleet-files:
	scripts/check_fleet_files.sh

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Longtake needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing into .venv. With torch, this takes a few minutes."
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dev]'
	touch $@
