PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/python -m pytest -n auto --dist worksteal --turn=$(TURN)

.PHONY: demo test test-thorough test-share test-all lint bench schedules clean

demo: $(VENV)/.product
	$(BIN)/ucurve build hamburg_ladder -t microecc16 -c p256 -o build/p256
	$(BIN)/ucurve run build/p256 --inputs examples/p256_keys.csv

test: $(VENV)/.test
	$(PYTEST) -m "not thorough and not long"

test-thorough: $(VENV)/.test
	$(PYTEST) -m thorough

# The share of the slow tests that CI runs for this commit.
test-share: $(VENV)/.test
	$(PYTEST) --share

test-all: $(VENV)/.test
	$(PYTEST)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python
	$(BIN)/lint-imports

# ONLY names kinds, benchmarks or pieces: see docs/performance.md.
bench: $(VENV)/.test
	$(BIN)/python -m benchmarks $(ONLY)

# The library's schedules, searched afresh. Use -j; the result does not depend on the computer.
# One that is `found` is for what the formula search makes of the source, and goes stale if that changes.
SCHEDULES := $(foreach w,34 68 136, \
	$(foreach a,1 2 3 4,kummer_ladder.a$a-w$w.written) kummer_ladder_clustered.a4-w$w.written \
	$(foreach form,written found, \
		$(foreach a,1 2 3 4,kummer_ladder_renes.a$a-w$w.$(form)) \
		kummer_ladder_clustered.a4-w$w.renes.$(form)))

schedules: $(SCHEDULES:%=schedule-%)

schedule-%: parts = $(subst ., ,$*)
schedule-%: effort = $(if $(findstring .a4,$*),1,$(if $(findstring w34,$*),12,3))
schedule-kummer_ladder.a2-w34.written: effort = 36
schedule-%: $(VENV)/.product
	$(BIN)/ucurve build $(word 1,$(parts)) -t kummer-$(word 2,$(parts)) \
		$(if $(filter renes,$(parts)),-D renes=1) $(if $(filter written,$(parts)),--keep-formulas) \
		--reschedule --effort $(effort) --schedule programs/schedules/$*.json -o build/schedules/$*

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/.product: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.product
	$(INSTALL) --editable ".[$*]"
	touch $@
