"""Finds the packages. Everything else is declared in setup.cfg."""

from setuptools import find_packages, setup

# These top-level folders install inside relis_gym, because `agents` is taken on PyPI.
FOLDERS = ("agents", "experiments", "reward_models")

links = [f"relis_gym.{folder}" for folder in FOLDERS]  # for tools; Windows may lack them
packages = find_packages(include=["relis_gym*"], exclude=[*links, *(f"{link}.*" for link in links)])
for folder in FOLDERS:
    packages += [f"relis_gym.{name}" for name in find_packages(include=[folder, f"{folder}.*"])]

setup(
    packages=[*packages, "relis_gym.examples"],
    package_dir={
        "relis_gym": "relis_gym",
        **{f"relis_gym.{folder}": folder for folder in (*FOLDERS, "examples")},
    },
)
