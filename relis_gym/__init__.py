"""Extractive multi-document summarisation by reinforcement learning.

Importing this package registers the `relis/` environments with Gymnasium. The public interface
is `__all__` here and in `agents`, `envs` and `reward_models`, with what docs/architecture.md adds.
"""

from relis_gym.briefing import brief
from relis_gym.data.cluster import Cluster
from relis_gym.data.corpus import read_corpus
from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.envs import ExtractiveSummEnv
from relis_gym.group import Group
from relis_gym.mdp.request import Request
from relis_gym.moved import keep_old_paths
from relis_gym.summary import Summary, summarize
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document, Sentence
from relis_gym.version import __version__

__all__ = [
    "Cluster",
    "Document",
    "ExtractiveSummEnv",
    "Group",
    "RelisError",
    "Request",
    "Sentence",
    "Summary",
    "__version__",
    "brief",
    "read_corpus",
    "summarize",
    "synthetic_cluster",
]

keep_old_paths()
