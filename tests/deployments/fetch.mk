# What `make test-deployments` runs against. It is kept in .deployments for the next run.
FETCHED = .deployments
HERE = tests/deployments
PIP = -P -m pip install --quiet --no-compile

.PHONY: fetch-deployments micromamba

fetch-deployments: $(patsubst %,$(FETCHED)/%/fetched,jars spark-3.5 databricks-15.4 databricks-newest spark-4)

micromamba:
	@command -v micromamba >/dev/null || { \
	  echo "This needs micromamba, to get MinIO and Python 3.12 from conda-forge."; \
	  echo "Install it as the mamba project's manual says (macOS: brew install micromamba),"; \
	  echo "put it on the PATH, and run make again."; \
	  exit 1; } >&2

$(FETCHED)/jars/fetched: $(HERE)/pom.xml owl2vec_spark/ontology/elk/pom.xml
	rm -rf $(@D)
	$(MAVEN) --file $(HERE)/pom.xml -Djars="$(abspath $(@D))"
	OWL2VEC_ELK_JARS="$(abspath $(@D))/elk" $(MAVEN) --file owl2vec_spark/ontology/elk/pom.xml
	@touch $@

# A venv that sees the floor's packages behind its own, as a notebook's sees its runtime's.
define on_the_floor
	$(FLOOR_PYTHON) -m venv --clear --without-pip $(@D)
	echo "import site; site.addsitedir('$(abspath $(FLOOR_VENV))/lib/python3.11/site-packages')" \
	  > $(@D)/lib/python3.11/site-packages/floor.pth
	$(@D)/bin/python $(PIP) --constraint .ci/floor.txt $(1)
	@touch $@
endef

# The tests themselves run here.
$(FETCHED)/spark-3.5/fetched: $(FLOOR_VENV)/installed $(HERE)/fetch.mk
	$(call on_the_floor,graphframes-py==0.11.0 'mlflow-skinny==3.17.*' 'databricks-bundles==1.22.*' pyyaml)

$(FETCHED)/databricks-15.4/fetched: $(FLOOR_VENV)/installed $(HERE)/fetch.mk
	$(call on_the_floor,'databricks-connect==15.4.*')

# The project goes in by the notebooks' own %pip line, from their folder.
$(FETCHED)/databricks-newest/fetched: $(FLOOR_VENV)/installed $(HERE)/fetch.mk
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix $(abspath $(@D)) --override-channels \
	  --channel conda-forge python=3.12 pip minio-server
	$(@D)/bin/python $(PIP) 'databricks-connect==19.3.*' graphframes-py==0.12.3 pytest hypothesis
	cd notebooks && $(abspath $(@D))/bin/python -m $$(sed -n 's/^# MAGIC %pip/pip/p' *.py | sort -u)
	@touch $@

# The server for that client.
$(FETCHED)/spark-4/fetched: $(HERE)/fetch.mk | $(FLOOR_VENV)/installed
	rm -rf $(@D)
	$(FLOOR_VENV)/bin/python $(PIP) --no-deps --target $(@D) 'pyspark==4.3.*'
	@touch $@
