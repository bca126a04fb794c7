PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
PEERS := .venv-bench

.PHONY: install demo test lint docs bench test-wheel test-export test-stock-stack

install: $(READY)

$(READY): setup.py constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e '.[dev]'
	$(BIN)/pip install --quiet --no-deps allennlp==2.10.1
	touch $@

# The empty cache and data settings make it use the built-in sample, whatever has been downloaded.
demo: $(READY)
	MULTISOURCE_DATA= MULTISOURCE_CACHE=runs/demo-cache $(BIN)/allennlp-multisource train \
		training_config/connet_amtc_scratch.jsonnet -s runs/demo --force -o '{"evaluate_on_test": true}'
	echo "Mira Holtson flew from Port Elburg to Norford ." | $(BIN)/allennlp-multisource tag runs/demo

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@if command -v npx >/dev/null; then npx --yes eslint@9 allennlp_multisource/reports/templates; \
	else echo "Node.js is absent, so the report's scripts are not linted."; fi

docs: $(READY)
	$(BIN)/mkdocs build --strict

# The peers stay out of .venv, where every `allennlp` command would import allennlp_models.
$(PEERS)/.installed: benchmarks/peers.txt | $(READY)
	$(BIN)/pip install --quiet --no-deps --upgrade --target $(PEERS) -r benchmarks/peers.txt
	touch $@

bench: $(PEERS)/.installed $(READY)
	$(BIN)/python -m benchmarks.run $(KEYS)

test-wheel: $(READY)
	bash .ci/installed

test-export: $(READY)
	bash .ci/exported

test-stock-stack:
	bash .ci/stock-stack
