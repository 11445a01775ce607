# Any target works first: each builds .venv if need be. `make help` lists the settings.

PYTHON ?= python3
JOBS ?= 1

BIN := .venv/bin
COREFKIT := $(BIN)/corefkit
option = $(if $(2),--$(1) "$(2)")
COMMON = --plugin ./features --jobs $(JOBS)
SETTINGS = $(call option,system,$(SYSTEM)) $(call option,classifier,$(CLASSIFIER)) \
	$(call option,features,$(FEATURES)) $(call option,without,$(WITHOUT)) \
	$(call option,language,$(LANG_CODE)) $(call option,syntax,$(SYNTAX))
SCORING = $(call option,split,$(SPLIT)) $(call option,singletons,$(SINGLETONS)) \
	$(call option,match,$(MATCH)) $(REPEATS)
REPEATS = $(strip $(call option,folds,$(FOLDS)) $(call option,seeds,$(SEEDS)))

# Looked for once, and only by a recipe that needs it, since that may start a download.
CORPUS = $(eval CORPUS := $(or $(DATA),$(shell $(BIN)/python tools/default_data.py)))$(CORPUS)
OUT = $(or $(MODEL),models/$(or $(SYSTEM),soon)$(if $(CLASSIFIER),-$(CLASSIFIER))$(addprefix -,$(filter-out en,$(LANG_CODE))))

.PHONY: help setup setup-neural train eval ablate test test-versions test-lowest \
	test-newest lint bench default-model accurate-model multilingual-model

help:
	@echo 'make setup | setup-neural | train | eval | ablate | test | test-versions | lint | bench'
	@echo '     default-model | accurate-model | multilingual-model'
	@echo '     DATA= SYSTEM= CLASSIFIER= FEATURES= WITHOUT= LANG_CODE= SYNTAX= SPLIT= SINGLETONS= MATCH= FOLDS= SEEDS= MODEL= JOBS= ARGS='

.venv/installed: pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check --editable '.[dev]' >&2
	@touch $@

setup: .venv/installed
	@$(BIN)/python -c 'from corefkit.syntax.pipeline import ensure_pipeline; ensure_pipeline()'

# On Linux, PyPI's PyTorch brings gigabytes of CUDA, which only a machine with a GPU can use.
PIP := $(BIN)/python -m pip install --disable-pip-version-check --no-compile
CPU_TORCH := torch==2.13.0+cpu

setup-neural: setup
	if [ "$$(uname)" = Linux ] && ! command -v nvidia-smi && ! $(BIN)/python -m pip show -q torch; \
	then $(PIP) $(CPU_TORCH) || $(PIP) $(CPU_TORCH) --extra-index-url https://download.pytorch.org/whl/cpu; fi
	$(PIP) --editable '.[neural]'

# A public corpus that DATA names is fetched if it is missing.
PUBLIC := data/ontogum data/litbank data/narc
$(PUBLIC): | setup
	$(COREFKIT) download $(@F) --out $@
train eval ablate: | $(filter $(PUBLIC),$(DATA))

TRAIN = $(COREFKIT) train "$(CORPUS)" --out "$(OUT)" $(SETTINGS) $(COMMON)
EVAL = $(COREFKIT) eval "$(CORPUS)" $(SCORING) $(COMMON)

train: setup
	$(TRAIN) --if-changed $(if $(filter eval,$(MAKECMDGOALS)),,$(ARGS))

ifneq ($(MODEL),)
# A model that the user names is trained only if there is none of that name. It is never replaced,
# and `corefkit eval` refuses settings that contradict it.
eval: setup
	$(if $(REPEATS),,$(TRAIN) --if-missing)
	$(EVAL) --model "$(MODEL)" $(SETTINGS) $(ARGS)
else ifneq ($(REPEATS),)
# With FOLDS or SEEDS, every run trains a model of its own, and none is stored.
eval: setup
	$(EVAL) $(if $(SYSTEM),,--system soon) $(SETTINGS) $(ARGS)
else
eval: train
	$(EVAL) --model "$(OUT)" $(ARGS)
endif

ablate: setup
	$(COREFKIT) ablate "$(CORPUS)" $(SETTINGS) $(SCORING) $(COMMON) $(ARGS)

bench: setup
	$(BIN)/python benchmarks/speed.py "$(CORPUS)" $(ARGS)

accurate-model multilingual-model: setup-neural
	$(BIN)/python tools/build_model.py $(@:-model=) --jobs $(JOBS) $(call option,corpora,$(DATA)) $(ARGS)

default-model: setup
	$(BIN)/python tools/build_model.py default --jobs $(JOBS) $(call option,corpora,$(DATA)) $(ARGS)

# One thread a process keeps the workers out of each other's way. A test of forking under OpenMP
# must therefore start a Python of its own without this variable.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# The tests on the lowest version of each dependency, and on the newest Python, each in an
# environment of its own. NEWEST_PYTHON is a version, which uv fetches, or an interpreter's path.
NEWEST_PYTHON ?= 3.15
ENVIRONMENTS ?= build
UV := $(ENVIRONMENTS)/uv/bin/uv

test-versions: test-lowest test-newest

test-lowest: INTERPRETER = 3.11
test-lowest: RESOLUTION = lowest-direct
test-newest: INTERPRETER = $(NEWEST_PYTHON)
test-newest: RESOLUTION = highest
test-lowest test-newest: test-%: $(UV)
	$(UV) venv --clear --python $(INTERPRETER) $(ENVIRONMENTS)/$*
	$(UV) pip install --python $(ENVIRONMENTS)/$* --resolution $(RESOLUTION) --editable '.[test]'
	OMP_NUM_THREADS=1 $(ENVIRONMENTS)/$*/bin/pytest $(ARGS)

$(UV):
	$(PYTHON) -m venv $(ENVIRONMENTS)/uv
	$(ENVIRONMENTS)/uv/bin/python -m pip install --disable-pip-version-check --quiet uv

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy
