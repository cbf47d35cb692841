import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from owl2vec_spark.spark.session import start_spark

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's own."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


@pytest.fixture(scope="session", autouse=True)
def _no_active_session():
    """A test runs on Spark if it passes a session or a master, and not because another has."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("owl2vec_spark.spark.session._has_active_session", lambda: False)
        yield


@pytest.fixture(scope="session")
def spark():
    """One JVM for all tests."""
    session = start_spark("local[2]")
    yield session
    session.stop()


@pytest.fixture(scope="session")
def ontologies():
    """The folder of real, third-party ontologies."""
    folder = os.environ.get("OWL2VEC_ONTOLOGIES")
    if not folder or not Path(folder).is_dir():
        pytest.skip("OWL2VEC_ONTOLOGIES does not name the folder of real ontologies")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def example():
    """The bundled example ontology."""
    return ROOT / "examples" / "kitchen.ttl"
