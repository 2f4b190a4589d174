from contextlib import suppress

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from relis_gym import Cluster, RelisError, summarize

PIECES = [
    *("The mill closed on Monday after ninety years.", "It leaks.", "the of", "7", "磨坊。", "Ⅷ ²"),
    *(
        "\n",
        "\n\n",
        "\n- ",
        "\n1. ",
        "Chair: ",
        "Abstract",
        "> ",
        "\n-- \n",
        "4 March 2025",
        "(",
        '"',
    ),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(" ".join)


@example([PIECES[0]], None, ["\n1. "], "en", 100)
@given(
    st.lists(texts, min_size=1, max_size=4),
    st.sampled_from([None, "mill", "the", "磨坊", "7 years", "zeppelin"]),
    st.lists(texts, max_size=2),
    st.sampled_from(["en", "fr", "zh"]),
    st.sampled_from([9, 100, 3000]),
)
def test_any_request_of_any_text_gives_finite_scores(documents, query, known, language, words):
    cluster = None
    with suppress(RelisError):  # no words at all
        cluster = Cluster.from_texts(documents, language=language)
    if cluster is not None and cluster.lengths.min() <= words:
        with np.errstate(divide="raise", invalid="raise"):
            summary = summarize(cluster, words=words, query=query, known=known, encoder="words")
        assert summary.words <= words
        assert (summary.words == 0) == (summary.answered is False)
        assert np.isfinite([sentence.score for sentence in summary.all_sentences]).all()
