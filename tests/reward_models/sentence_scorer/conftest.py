from pathlib import Path

import pytest

from relis_gym import Cluster

FICTIONAL = Path(__file__).with_name("fictional")


@pytest.fixture(scope="session")
def meeting():
    return Cluster.from_paths(FICTIONAL / "allotments.md", id="meeting")


@pytest.fixture(scope="session")
def outage():
    return Cluster.from_paths(FICTIONAL / "outage.md", id="outage")
