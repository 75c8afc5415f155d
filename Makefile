PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of interpreters, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test-programs test gpu lint benchmark verdicts service comments fuzz usefulness learning prediction dashboard kd_art suggestions models checks closed_loop

demo: .venv/installed
	$(BIN)/mutweb serve --demo --data-dir .demo

test-programs: | $(BIN)/pip
	.ci/system-packages postgresql redis-server chromium bubblewrap git-lfs npm

# One more worker than cores, since many tests wait for a server.
test: .venv/installed-dev test-programs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses $$(($$(nproc) + 1)) --maxprocesses 4 --dist worksteal --durations 30

# In one process, since some of these tests fill the GPU.
gpu: .venv/installed-dev
	.ci/system-packages postgresql redis-server bubblewrap
	$(BIN)/python -c 'import sys, torch; sys.exit(not torch.cuda.is_available() and "torch sees no GPU")'
	$(BIN)/pytest tests/engine/gpu

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed

verdicts: .venv/installed-dev
	$(BIN)/python -m benchmarks.verdicts

dashboard: .venv/installed
	.ci/system-packages postgresql
	pg_virtualenv env DATABASE_URL=postgres:///postgres $(BIN)/python -m benchmarks.dashboard

service: .venv/installed-dev
	.ci/system-packages postgresql redis-server bubblewrap
	pg_virtualenv -o fsync=on env DATABASE_URL=postgres:///postgres $(BIN)/python -m benchmarks.service

comments: .venv/installed-dev
	.ci/system-packages postgresql redis-server bubblewrap
	pg_virtualenv -o fsync=on env DATABASE_URL=postgres:///postgres $(BIN)/python -m benchmarks.service.comments $(ARGS)

fuzz: .venv/installed-dev
	$(BIN)/pip install atheris
	for target in webhook settings message diff; do $(BIN)/python -m tests.service.fuzzing $$target -max_total_time=60 || exit; done

usefulness learning prediction kd_art suggestions models checks closed_loop: .venv/installed-dev
	$(BIN)/python -m benchmarks.$@

$(BIN)/pip:
	.ci/system-packages git
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mutweb needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -c 'import ensurepip' || .ci/system-packages python3-venv
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

# pip chooses torch, since its settings may name a CPU build. uv installs the rest in a fraction of the time.
.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --no-deps --no-compile torch uv
	$(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --compile-bytecode --editable '.[dev]'
	touch $@ .venv/installed
