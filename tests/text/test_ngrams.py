from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from relis_gym.text import ngrams as indexing
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.ngrams import index_ngrams
from relis_gym.text.words import TOKEN, find_tokens, fold
from tests.helpers import as_stems

PIECES = ["The", "the", "rivers", "River", "é", "Ÿ", "ﬁ", "½", "ͺ", "日本", "ไม้", "9", "—", "😀"]
PIECES += [*" \0.\xa0\ud800", *"\"'`“”«", "''", "``"]
SENTENCES = st.lists(st.lists(st.sampled_from(PIECES) | st.characters()).map("".join), min_size=1)


@given(sentences=SENTENCES, chunk=st.sampled_from([2, 4000]))
def test_the_arrays_follow_their_definitions(sentences, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(indexing, "_CHUNK", chunk)
        ngrams = index_ngrams(sentences, "en")
    words = [word for sentence in sentences for word in find_tokens(sentence)]
    stems = stem_words(list(map(fold, words)), "en")
    assert ngrams.stems == tuple(dict.fromkeys(stems))
    assert [ngrams.stems[stem] for stem in ngrams.token_stem] == stems
    assert ngrams.spellings == tuple(words[stems.index(stem)] for stem in ngrams.stems)
    assert ngrams.token_capitalised.tolist() == [word[0].isupper() for word in words]
    stopped = Counter(s for s, w in zip(stems, words, strict=True) if fold(w) in stop_words("en"))
    assert ngrams.stop.tolist() == [2 * stopped[stem] > stems.count(stem) for stem in ngrams.stems]
    assert ngrams.token_quoted.tolist() == [
        len(regex.findall("``|''|[\"“”„«»]", sentence[: token.start()])) % 2 == 1
        for sentence in sentences
        for token in regex.finditer(TOKEN, sentence)
    ]
    grams = as_stems(ngrams)
    bigrams = list(zip(ngrams.first, ngrams.last, strict=True))[len(ngrams.stems) :]
    assert bigrams == sorted(set(bigrams))
    for row, sentence in enumerate(sentences):
        own = stem_words(list(map(fold, find_tokens(sentence))), "en")
        bag = ngrams.bags.take(np.array([row]))
        held = {grams[item]: uses for item, uses in zip(bag.item, bag.uses, strict=True)}
        assert held == Counter([*zip(own, strict=True), *pairwise(own)])


def test_words_that_collide_in_the_hash_table_stay_apart():
    words = [f"w{number}" for number in np.random.default_rng(0).integers(3000, size=8000)]
    scanned = indexing.scan_tokens([" ".join(words)])
    assert [scanned.forms[form] for form in scanned.form] == words
    assert scanned.forms == list(dict.fromkeys(words))
