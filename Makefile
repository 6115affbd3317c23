PYTHON ?= python3
PYTHONS ?= $(PYTHON)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-long simulate lint generate docs check-compiled check-install check-release load bench system-packages

install: .venv/installed

demo: .venv/installed
	$(BIN)/botyard demo

test: system-packages
	@$(BIN)/python -m compileall -q sdk server bots  # A confined bot could not save its bytecode.
	$(BIN)/pytest -n 4 --dist worksteal -ra

test-long: system-packages
	$(BIN)/pytest -m long -ra -s

simulate: .venv/installed-dev
	$(BIN)/python -m tests.simulation $(if $(SECONDS),--seconds $(SECONDS)) $(if $(SEED),--seed $(SEED))

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint protos
	$(BIN)/buf breaking protos --against protos/released.binpb
	scripts/check-generated.sh

check-compiled: system-packages
	scripts/check-compiled.sh

check-install: system-packages
	scripts/check-install.sh $(PYTHONS)

check-release: system-packages
	scripts/check-release.sh

load: system-packages
	$(BIN)/python -m loadtests.local

bench: system-packages
	$(BIN)/python -m benchmarks

generate: .venv/installed-dev
	scripts/generate.sh
	scripts/write-references.sh

docs: .venv/installed-dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict --quiet

# Whatever starts Redis, a sandbox, a compiler or a browser depends on this, so that it can be the first thing run.
system-packages: .venv/installed-dev
	@scripts/system-packages.sh

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) --compile-bytecode --editable '.[rl,load,open-spiel]' --group test --group lint --group docs
	@touch $@ .venv/installed
