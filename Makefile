PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test lint compiled bench study proof

demo: $(VENV)/installed  ## Sweep nine real pools, 10/50/200 among them.
	$(BIN)/poolproof sweep steady

test: lint compiled  ## Everything that CI checks.
	$(BIN)/pytest --numprocesses 3 --dist loadfile

# As in any installation after its first command: with bytecode, and with the simulator in the cache.
compiled: $(VENV)/installed-dev
	$(BIN)/python -m compileall -q harness
	$(BIN)/python -c "import harness; harness.check('steady', engine='sim', fixes=False)"

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: compiled  ## Every speed target beside its peer. ONLY="pool sim" picks some.
	$(BIN)/python -m benchmarks $(ONLY)

study: $(VENV)/installed-dev  ## Writes docs/is-10-50-200-right.md. Needs a JDK and libspring-context-java.
	$(BIN)/python -m study

proof: $(VENV)/installed  ## Holds the model against the example shop, for docs/proof.md. Needs Maven.
	mvn --batch-mode --quiet --file examples/shop package
	$(BIN)/python -m proof mechanics predictions

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('poolproof needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12')"
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(INSTALL) --no-compile --editable .
	@echo > $@

$(VENV)/installed-dev: pyproject.toml $(VENV)/pyvenv.cfg
	$(INSTALL) --editable ".[dev]"
	@echo > $@
