import pickle
import textwrap
from collections import Counter
from copy import deepcopy
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relis_gym import Cluster, RelisError, synthetic_cluster
from relis_gym.text.languages import _stop_lists, detect_language, stem_words
from relis_gym.text.readability import stands_alone
from relis_gym.text.words import count_words, find_tokens, first_words, fold


def split(text, **options):
    return [sentence.text for sentence in Cluster.from_texts([text], **options).sentences]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Vale met U.S. Navy divers at 8 a.m. on Feb. 2.", "“We found it.”", "Work ends soon."],
        ["THE MILL CLOSED ON MONDAY.", "ITS WORKERS WENT HOME."],
        ['The owner said, "It is over. We are closing."', "Nobody answered."],
        ["The owner said, ``It is over. We are closing.''", "Nobody answered."],
        ["Rain began at 6 a.m. EDT, and lasted all day.", "See map.pdf at example.org today."],
        ["The mill closed.", '"A quotation that never ends goes on.', "Its workers went home."],
    ],
)
def test_sentence_boundaries(sentences):
    assert split(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The mill closed today.Workers went home.",
            ["The mill closed today.", "Workers went home."],
        ),
        ("The mill closed and\r\nworkers went home.", ["The mill closed and workers went home."]),
        (
            "Mill news\nThe mill closed on Monday morning.",
            ["Mill news", "The mill closed on Monday morning."],
        ),
        ("We need:\n- more oats\n- less rye", ["We need:", "more oats", "less rye"]),
        ("OAKHAM, Kan. (AP) -- The mill closed.", ["The mill closed."]),
        (
            "The mill closed on Monday.\n\nReferences\nVale, A. Mills.",
            ["The mill closed on Monday."],
        ),
        ("NEW OAKHAM _ The mill closed.", ["The mill closed."]),
        ("Oakham (Reuters) - The mill closed.", ["The mill closed."]),
        ("磨坊周一关门了。工人都回家了。", ["磨坊周一关门了。", "工人都回家了。"]),
    ],
)
def test_layout_and_datelines(text, expected):
    assert split(text) == expected


@pytest.mark.parametrize("width", [30, 47, 72])
def test_hard_wrapping_changes_no_sentence(example, width):
    for document in example.documents:
        wrapped = (
            textwrap.fill(p, width, break_on_hyphens=False) for p in document.text.split("\n\n")
        )
        assert split("\n\n".join(wrapped).replace("\n", " \n")) == split(document.text)


def test_a_huge_paragraph_splits_like_short_ones():
    sentences = [sentence.text for sentence in synthetic_cluster(400).sentences]
    assert split(" ".join(sentences)) == split("\n\n".join(sentences))


@given(st.text(st.sampled_from("ab AB.?\"“”`'\n\t\xa0-(1。中é"), max_size=80))
def test_splitting_keeps_every_letter_in_its_place(text):
    text = f"Start {text}"
    cluster = Cluster.from_texts([text])
    for sentence in cluster.sentences:
        assert sentence.text == " ".join(text[sentence.start : sentence.end].split())
    assert all(a.end <= b.start for a, b in pairwise(cluster.sentences))
    kept = "".join(sentence.text for sentence in cluster.sentences)
    assert [c for c in kept if c in "ab中é"] == [c for c in text if c in "ab中é"]


@pytest.mark.parametrize(
    "text",
    [
        "Too short to stand.",
        "the mill closed on Monday and its workers went home.",
        "The mill closed on Monday and its workers went home",
        "But the mill closed on Monday and its workers went home.",
        "He closed the mill on Monday and sent the workers home.",
        'The owner said "the mill will close on Monday for good.',
        '"The mill will close on Monday and never open again."',
        "The mill in Oakham will close on Monday, he said.",
        "After the Oakham Fair ended, she closed the mill for good.",
        "The bank refused his request for a loan on Monday.",
        "Friction between these stones wore out the old mill.",
        "May 4 _ The mill closes and its workers go home.",
        "What does the closure mean for the workers of the mill?",
    ],
)
def test_sentences_that_need_their_context(text):
    assert not stands_alone(text, count_words(text), "en")


@pytest.mark.parametrize(
    "text",
    [
        "The mill closed this week and its workers went home.",
        "Mayor Vale said that he would reopen the mill in May.",
        '"The mill will close on Monday," the owner of the land said.',
        "Workers left the mill on Monday and took their tools home.",
    ],
)
def test_sentences_that_stand_alone(text):
    assert stands_alone(text, count_words(text), "en")


@pytest.mark.parametrize(
    ("text", "words"),
    [("a well-known  mill.", 3), ("磨坊关门了", 3), ("ok 磨坊", 2), ("โรงสีปิดแล้ว", 3)],
)
def test_counting_words(text, words):
    assert count_words(text) == words
    assert count_words(first_words(text, words - 1)) == words - 1


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The mill closed."),
        ("fr", "Le moulin est fermé et les ouvriers sont rentrés."),
        ("de", "Die Mühle ist zu und die Arbeiter sind nach Hause gegangen."),
        ("ru", "Мельница закрылась, и рабочие ушли."),
        ("hi", "मिल सोमवार को बंद हो गई।"),
        ("zh", "磨坊周一关门了。"),
        ("ja", "工場は月曜日に閉鎖されました。"),
        ("und", "წისქვილი დაიხურა"),
    ],
)
def test_language_is_detected_and_no_script_is_dropped(language, text):
    assert detect_language([text]) == language
    assert "".join(find_tokens(text)) == "".join(c for c in text if c not in " .,।。")
    assert len(Cluster.from_texts([text]).ngrams.token_stem) == len(find_tokens(text))


def test_ngram_arrays_equal_plain_counting(example):
    grams, bags = example.ngrams.as_stems(), example.ngrams.bags
    for i, sentence in enumerate(example.sentences):
        stems = stem_words([fold(token) for token in find_tokens(sentence.text)], "en")
        row = slice(bags.start[i], bags.start[i + 1])
        found = {grams[g]: n for g, n in zip(bags.item[row], bags.uses[row], strict=True)}
        assert found == Counter([*zip(stems, strict=True), *pairwise(stems)])
        counted = example.ngrams.count_in(sentence.text)
        assert {grams[g]: counted[g] for g in counted.nonzero()[0]} == found


def test_a_cluster_is_immutable_and_picklable(example):
    copy = pickle.loads(pickle.dumps(example))
    assert (copy.sentences, copy.references) == (example.sentences, example.references)
    assert deepcopy(example) is example
    with pytest.raises(AttributeError):
        copy.sentences = ()
    for array in (copy.lengths, copy.ngrams.bags.item):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1


@pytest.mark.parametrize(
    ("texts", "options", "cause"),
    [
        ([], {}, "no sentences"),
        ([" \n", ". . . !!!"], {}, "no sentences"),
        ([b"bytes"], {}, "must be a string"),
        (["Fine."], {"language": "xx"}, "unknown language"),
    ],
)
def test_bad_texts(texts, options, cause):
    with pytest.raises(RelisError, match=cause):
        Cluster.from_texts(texts, **options)


def test_synthetic_clusters_follow_their_seed_and_size():
    first, again, other = (synthetic_cluster(333, seed=seed) for seed in (1, 1, 2))
    assert len(first.sentences) == 333
    assert first.fingerprint == again.fingerprint != other.fingerprint


@pytest.mark.parametrize("language", sorted(_stop_lists()))
def test_every_language_gives_every_word_a_stem(language):
    assert all(stem_words(["mills", "είσαι", "ίδια", "ιστού", "ـــــ", "мельницы"], language))
