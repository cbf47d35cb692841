# Each target does its own set-up in .venv. Python 3.11 or later and Java 17 or 21 must be there.
PYTHON ?= python3
VENV ?= .venv
FLOOR_VENV ?= .venv-floor
BIN = $(VENV)/bin
MAVEN = mvn --batch-mode --quiet --strict-checksums

.PHONY: demo test test-slow test-deployments lint elk java maven python

demo: java $(VENV)/installed-spark
	$(BIN)/owl2vec-spark embed -i examples/kitchen.ttl -o runs/demo --master "local[2]"
	$(BIN)/owl2vec-spark similar --model runs/demo --term "carrot soup" --top 5

test: java $(VENV)/installed-dev
	$(BIN)/pytest -m "not slow"

# Installs, a standalone cluster, Spark Connect, and the files under OWL2VEC_ONTOLOGIES.
test-slow: java $(VENV)/installed-dev
	$(BIN)/pytest -m slow

# Databricks' client, S3, HDFS, YARN, GraphFrames, Delta, MLflow and ELK, all on 127.0.0.1.
# It needs Maven and micromamba. TESTS narrows it, as in TESTS=tests/deployments/test_s3.py.
TESTS ?= tests/deployments
test-deployments: java maven micromamba
	$(MAKE) --jobs 4 fetch-deployments
	$(FETCHED)/spark-3.5/bin/python -m pytest $(TESTS)

# The jars for `--reasoner elk`.
elk: java maven
	$(MAVEN) --file owl2vec_spark/ontology/elk/pom.xml

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

java:
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version >/dev/null 2>&1 || { \
	  echo "Spark needs Java 17 or 21. Install it, and run make again:"; \
	  echo "  Debian, Ubuntu:  sudo apt-get install default-jre-headless"; \
	  echo "  macOS:           brew install --cask temurin@17"; \
	  exit 1; } >&2

maven:
	@command -v mvn >/dev/null || { \
	  echo "This needs Maven. Install it, and run make again:"; \
	  echo "  Debian, Ubuntu:  sudo apt-get install maven"; \
	  echo "  macOS:           brew install maven"; \
	  exit 1; } >&2

python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.11")'

$(BIN)/pip: | python
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[spark,$*]"
	@touch $@

# The oldest stack that we support. The project goes in with no constraints, as on a cluster:
# tests/test_floor.py fails if that moved a library.
$(FLOOR_VENV)/installed: pyproject.toml .ci/floor.txt
	@$(PYTHON) -c 'import sys; sys.version_info[:2] == (3, 11) or sys.exit("The oldest stack needs Python 3.11: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(FLOOR_VENV)
	$(FLOOR_VENV)/bin/pip install --quiet -r .ci/floor.txt pytest hypothesis
	$(FLOOR_VENV)/bin/pip install --quiet --editable .
	$(FLOOR_VENV)/bin/pip check
	@touch $@

include tests/deployments/fetch.mk
