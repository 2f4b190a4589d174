"""What a folder is about: the themes of many short rows, or else the topics of its documents."""

from relis_gym.data.cluster import Cluster
from relis_gym.grouping.stories import find_stories
from relis_gym.grouping.themes import find_themes
from relis_gym.support.arrays import Ints, one_thread


def find_topics(cluster: Cluster) -> Ints:
    """Each document's topic, the commonest first, or `UNPLACED`."""
    with one_thread():
        themes = find_themes(cluster)
        return themes.of_row if themes else find_stories(cluster)
