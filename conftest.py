"""Keeps the tests, and the examples in docstrings, out of the user's own cache."""

import os

import pytest

# Tests run in two processes, whose idle threads would otherwise spin on each other's cores.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True, scope="session")
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # The processes of one run share it, so that each large ontology is compiled about once.
        top = tmp_path_factory.getbasetemp()
        top = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top
        patch.setenv("ONTOKIT_CACHE", str(top / "cache"))
        yield


def pytest_make_parametrize_id(val):
    """Packed bytes hold the time, and every process must give a test the same name."""
    return "bytes" if isinstance(val, bytes) else None
