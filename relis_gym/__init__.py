"""Extractive multi-document summarisation by reinforcement learning.

Importing this package registers the `relis/` environments with Gymnasium. The public interface
is `__all__` here and in `agents`, `envs` and `reward_models`, with what docs/architecture.md adds.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from relis_gym.registration import register_environments
from relis_gym.support.errors import RelisError
from relis_gym.support.plugins import lazy_names
from relis_gym.version import __version__

if TYPE_CHECKING:
    from relis_gym.data.cluster import Cluster
    from relis_gym.data.corpus import read_corpus
    from relis_gym.data.request import Request
    from relis_gym.data.synthetic import synthetic_cluster
    from relis_gym.envs import ExtractiveSummEnv
    from relis_gym.summarizing.briefing import brief
    from relis_gym.summarizing.group import Group
    from relis_gym.summarizing.summarize import summarize
    from relis_gym.summarizing.summary import Summary
    from relis_gym.text.document import Document, Sentence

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

# No job waits for the imports of another.
_LAZY = {
    "Cluster": "data.cluster",
    "Document": "text.document",
    "ExtractiveSummEnv": "envs",
    "Group": "summarizing.group",
    "Request": "data.request",
    "Sentence": "text.document",
    "Summary": "summarizing.summary",
    "brief": "summarizing.briefing",
    "read_corpus": "data.corpus",
    "summarize": "summarizing.summarize",
    "synthetic_cluster": "data.synthetic",
}
__getattr__, __dir__ = lazy_names(__name__, _LAZY)

# In a clone without symbolic links, `agents` is a file here and its folder is one level up.
if Path(__file__).with_name("agents").is_file():
    __path__.append(str(Path(__file__).parents[1]))

register_environments()
