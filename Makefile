PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin

.PHONY: demo test field-test quick-field-test lint benchmark setup

demo: $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode --no-dev --extra cpu
	$(BIN)/sparsefield demo $(if $(PICTURES),--pictures "$(PICTURES)") $(if $(FRAMES),--frames $(FRAMES))

test: lint
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# docs/deployment.md says what these need.
field-test: setup
	$(BIN)/pytest tests/field --timeout 3600

quick-field-test: setup
	$(BIN)/pytest tests/field -m quick

benchmark: setup
	$(BIN)/python -m benchmarks

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode --extra cpu --extra train
	$(BIN)/python -m compileall -q node basestation export

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
