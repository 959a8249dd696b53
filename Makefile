PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

# The tests start many processes, and each would compile every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow check docs setup lock lowest weights

# Away from a terminal nobody could stop the web app, so the demo then ends after its report.
demo: $(READY)
	@if [ -t 0 ] && [ -t 1 ]; then $(BIN)/erstwhile demo --serve; \
	else $(BIN)/erstwhile demo && printf '\nFor the web app: $(BIN)/erstwhile demo --serve\n'; fi

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadgroup -m "not slow" $(ARGS)

test-slow: $(READY)
	$(BIN)/pytest -n 2 --dist loadgroup -m slow $(ARGS)

check: $(READY) docs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(READY)
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . site
	@cp site/README.html site/index.html
	@echo "Open site/index.html"

setup: $(READY)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Erstwhile needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

$(READY): $(BIN)/uv requirements.lock pyproject.toml
	$(BIN)/uv pip install --python $(BIN)/python --quiet -r requirements.lock -e .
	touch $@

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --group dev --no-header --no-annotate pyproject.toml -o requirements.lock

# Quick tests that reach the base dependencies and every extra.
LOWEST_TESTS := tests/core/test_commands.py tests/formats/test_files.py tests/formats/test_times.py \
	tests/search/test_embedders.py tests/server/test_rest.py tests/mcp_server tests/zep \
	$(addprefix tests/integrations/test_,langchain.py llamaindex.py openai_agents.py pydantic_ai.py) \
	tests/stores/test_postgres.py $(addprefix tests/stores/test_conformance.py::Test,ValkeyOverTLS MongoDB DynamoDB Upstash)

lowest: $(BIN)/uv
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	$(BIN)/uv venv --quiet --python $(BIN)/python $$scratch/venv && . $$scratch/venv/bin/activate && \
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --only-binary :all: --all-extras pyproject.toml -o $$scratch/pins.txt && \
	$(BIN)/uv pip install --quiet -r $$scratch/pins.txt -e . anthropic hypothesis 'moto[server]' pytest pytest-timeout pytest-xdist && \
	pytest $(LOWEST_TESTS) $(ARGS)

# PyTorch gets an environment of its own, since nothing else needs it.
weights:
	$(PYTHON) -m venv training/work/venv
	training/work/venv/bin/pip install --quiet -r training/requirements.txt -e .
	OMP_NUM_THREADS=$${OMP_NUM_THREADS:-2} training/work/venv/bin/python -m training
