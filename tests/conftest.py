"""Styles that the tests share, and settings that keep the tests seeded and self-contained."""

import os

import numpy as np
import pytest
from hypothesis import settings

import contrafact as cf

from helpers import DATA, LACKS_DATA, ROOT

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

os.environ.setdefault("CONTRAFACT_CACHE", str(ROOT / ".pytest_cache" / "contrafact"))
# Tests that switch to an empty cache keep the compiled kernels.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".pytest_cache" / "numba"))
os.environ["CONTRAFACT_DATA"] = str(DATA)
os.environ["CONTRAFACT_MIRROR"] = "no-downloads-in-tests"


@pytest.fixture(scope="session")
def mazurkas():
    if LACKS_DATA:
        pytest.skip("../shared/data is not there")
    return cf.learn(DATA / "chopin-mazurkas")


@pytest.fixture(scope="session")
def palestrina():
    return cf.learn("palestrina")


@pytest.fixture(scope="session")
def motets(palestrina):
    return palestrina.subset(np.arange(len(palestrina)) % 64 == 3)


@pytest.fixture(scope="session")
def chorales():
    return cf.learn("bach-chorales")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, in place of the one that the tests share."""
    monkeypatch.setenv("CONTRAFACT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"
