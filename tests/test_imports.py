"""A summary of plain text waits for nothing that it does not use."""

from pkgutil import resolve_name

import pytest

from tests.helpers import FLOOD, run_python

UNUSED = (
    "envs",
    "summarizing.briefing",
    "data.corpus",
    "metrics",
    "pages",
    "experiments",
    "agents.papers",
    "reward_models.legacy",
)


def test_a_summary_imports_no_other_job():
    code = f"""
import sys
from relis_gym.cli import main
main(["summarize", {str(FLOOD)!r}])
print(*sys.modules)
"""
    loaded = set(run_python(code).splitlines()[-1].split())
    assert "relis_gym.summarizing.summary" in loaded
    assert [name for name in UNUSED if f"relis_gym.{name}" in loaded] == []
    assert not loaded & {"sklearn", "nltk", "torch", "scipy.optimize", "py3langid"}


def test_importing_the_package_registers_the_ids_and_offers_its_modules():
    code = """
import sys, gymnasium, relis_gym
print("numba" in sys.modules, gymnasium.spec("ExtractiveSummEnv-v0").id, relis_gym.envs.__name__)
"""
    assert run_python(code) == "False ExtractiveSummEnv-v0 relis_gym.envs"


@pytest.mark.parametrize("name", ["relis_gym", "relis_gym.reward_models", "relis_gym.agents"])
def test_every_public_name_is_listed_and_found(name):
    package = resolve_name(name)
    assert set(package.__all__) <= set(dir(package))
    assert all(hasattr(package, public) for public in package.__all__)
    assert not hasattr(package, "missing")


def test_an_environment_on_texts_imports_no_reader_of_files():
    code = """
import sys, gymnasium, relis_gym
gymnasium.make("relis/ExtractiveSumm-v0", cluster=["The river rose overnight."]).reset()
gymnasium.make("relis/ExtractiveSummCorpus-v0").reset()
print("relis_gym.readers" in sys.modules)
"""
    assert run_python(code) == "False"
