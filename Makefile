# Each target does its own set-up in .venv. Python and Java must be there: see the README.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
# The oldest stack that we support.
FLOOR_PYTHON ?= $(shell sh .ci/oldest.sh python)
FLOOR_JAVA ?= $(shell sh .ci/oldest.sh java)
ON_THE_FLOOR = JAVA_HOME="$(FLOOR_JAVA)" PATH="$(FLOOR_JAVA)/bin:$(abspath $(FLOOR_VENV))/bin:$$PATH"
VENV ?= .venv
FLOOR_VENV ?= .venv-floor
BIN = $(VENV)/bin
MAVEN = mvn --batch-mode --quiet --strict-checksums

.PHONY: demo test test-slow test-floor test-deployments lint elk java maven python floor

demo: java $(VENV)/installed-spark
	$(BIN)/owl2vec-spark embed -i examples/kitchen.ttl -o runs/demo --master "local[2]"
	$(BIN)/owl2vec-spark similar --model runs/demo --term "carrot soup" --top 5

test: java $(VENV)/installed-dev
	$(BIN)/pytest -m "not slow" --numprocesses 2 --dist loadfile

# Installs, a standalone cluster, Spark Connect, and the files under OWL2VEC_ONTOLOGIES.
test-slow: java $(VENV)/installed-dev
	$(BIN)/pytest -m slow

# The jobs on the libraries, Python and Java of Databricks 15.4.
test-floor: floor $(FLOOR_VENV)/installed
	env -u SPARK_HOME -u PYSPARK_PYTHON -u PYSPARK_DRIVER_PYTHON $(ON_THE_FLOOR) \
	  OWL2VEC_FLOOR=.ci/floor.txt $(FLOOR_VENV)/bin/pytest tests/test_floor.py \
	  $(patsubst %,tests/cluster/test_%.py,api jobs notebooks payloads)

# Databricks' client, S3, HDFS, YARN, GraphFrames, Delta, MLflow and ELK, all on 127.0.0.1.
# It needs Maven and micromamba. TESTS narrows it, as in TESTS=tests/deployments/test_s3.py.
TESTS ?= tests/deployments
test-deployments: floor maven micromamba
	$(MAKE) --jobs 4 fetch-deployments
	JAVA_HOME="$(FLOOR_JAVA)" PATH="$(FLOOR_JAVA)/bin:$$PATH" \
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
	  echo "Spark needs Java 25, 21 or 17. Install it, and run make again:"; \
	  echo "  Debian, Ubuntu:  sudo apt-get install default-jre-headless"; \
	  echo "  macOS:           brew install --cask temurin@25"; \
	  exit 1; } >&2

maven:
	@command -v mvn >/dev/null || { \
	  echo "This needs Maven. Install it, and run make again:"; \
	  echo "  Debian, Ubuntu:  sudo apt-get install maven"; \
	  echo "  macOS:           brew install maven"; \
	  exit 1; } >&2

python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: make PYTHON=python3.14")'

floor:
	@test -n "$(FLOOR_PYTHON)" -a -n "$(FLOOR_JAVA)" || { \
	  echo "Spark 3.5 and Databricks 15.4 need Python 3.11 and a JDK 17. Install them,"; \
	  echo "or name them: make FLOOR_PYTHON=/path/to/python3.11 FLOOR_JAVA=/path/to/jdk"; \
	  exit 1; } >&2

$(BIN)/pip: | python
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[spark,$*]"
	@$(BIN)/python -m owl2vec_spark.gensim_build || test $* != dev
	@touch $@

# The oldest stack that we support. The project goes in with no constraints, as on a cluster:
# tests/test_floor.py fails if that moved a library.
$(FLOOR_VENV)/installed: pyproject.toml .ci/floor.txt | floor
	$(FLOOR_PYTHON) -m venv $(FLOOR_VENV)
	$(FLOOR_VENV)/bin/pip install --quiet -r .ci/floor.txt pytest hypothesis
	$(FLOOR_VENV)/bin/pip install --quiet --editable .
	$(FLOOR_VENV)/bin/pip check
	@touch $@

include tests/deployments/fetch.mk
