import os
import sqlite3
import stat
from contextlib import closing

import numpy as np
import pytest

from relis_gym import RelisError
from relis_gym.meaning import model_files, transformers
from relis_gym.meaning.encoders import choose_encoder, embed, encoder_identity, load_for
from relis_gym.meaning.transformers import Reranker, cache_path, remembered

QUESTION = "What will the wall cost?"
TEXTS = [
    "The barrier is priced at 4.2 million pounds.",
    "Die Mauer soll vier Millionen kosten.",
    "Schools reopened on Monday, after " + "a very long week and " * 4 + "some cleaning.",
    "Who?",
]


def published(model):
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "model.safetensors"]
    return snapshot_download(model.name, revision=model.revision, allow_patterns=wanted)


def test_the_graphs_agree_with_sentence_transformers(models, multilingual_models):
    """One of each kind: BERT's states, BERT's classifier and RoBERTa's."""
    reference = pytest.importorskip("sentence_transformers")
    theirs = reference.SentenceTransformer(published(model_files.ENGLISH_ENCODER), device="cpu")
    cosines = (embed(theirs, TEXTS) * embed(choose_encoder(None, ["en"]), TEXTS)).sum(axis=1)
    assert cosines.min() > 0.97
    assert np.median(cosines) > 0.985

    for model in (model_files.ENGLISH_RERANKER, model_files.MULTILINGUAL_RERANKER):
        theirs = reference.CrossEncoder(published(model), device="cpu")
        logits = theirs.predict([(QUESTION, text) for text in TEXTS], activation_fn=lambda x: x)
        ours = load_for(Reranker, model, None).score(QUESTION, TEXTS)
        assert np.ptp(logits) > 5
        np.testing.assert_allclose(ours, logits, atol=0.7)


def test_a_vector_depends_on_its_text_alone(models, monkeypatch):
    encoder = choose_encoder(None, ["en"])
    cached = embed(encoder, TEXTS), embed(encoder, TEXTS)
    monkeypatch.setenv("RELIS_VECTORS", "off")
    alone = np.concatenate([embed(encoder, [text]) for text in TEXTS])
    assert all(np.array_equal(alone, vectors) for vectors in cached)


def test_any_text_has_a_vector(models):
    texts = ["", "\ud800 \0", "word " * 100_000]
    for spec in (None, "words"):
        encoder = choose_encoder(spec, ["en"])
        assert len(embed(encoder, texts)) == 3
        assert embed(encoder, []).shape == (0, embed(encoder, texts).shape[1])


def test_words_are_alike_by_their_stems():
    vectors = embed(choose_encoder("words", ["en"]), [QUESTION, "The costs of walls.", TEXTS[0]])
    assert vectors @ vectors[0] == pytest.approx([1, 1, 0], abs=1e-6)


def test_a_name_and_a_folder_give_the_same_model(models):
    model = model_files.ENGLISH_ENCODER
    specs = None, model.name, model.folder(model_files.models_home()), model_files.models_home()
    first, *others = (embed(choose_encoder(spec, ["en"]), TEXTS) for spec in specs)
    assert all(np.array_equal(first, other) for other in others)


def test_the_built_in_models_keep_their_identities(models):
    """Stored files record them."""
    assert choose_encoder(None, ["en"]).identity.endswith("1acffa84")  # that of the settings
    folder = model_files.ENGLISH_ENCODER.folder(model_files.models_home())
    assert encoder_identity(choose_encoder(folder, ["en"])).startswith("folder@")


class Letters:
    def __init__(self, letters):
        self.letters = letters

    def encode(self, texts):
        return [[text.count(letter) for letter in self.letters] for text in texts]


def test_an_object_is_known_by_its_vectors():
    names = [encoder_identity(choose_encoder(Letters(s), ["en"])) for s in ("ae", "ae", "ao")]
    assert names[0] == names[1] != names[2]


@pytest.mark.parametrize(
    ("spec", "cause"), [(3, "not 3"), (Letters, "an object with"), ("wrods", "unknown encoder")]
)
def test_what_is_no_encoder_is_named(spec, cause):
    with pytest.raises(RelisError, match=cause):
        choose_encoder(spec, ["en"])


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(RelisError, match="holds no model"):
        choose_encoder(tmp_path, ["en"])


class TestCache:
    @pytest.fixture(autouse=True)
    def _empty(self, tmp_path, monkeypatch):
        monkeypatch.setenv("RELIS_VECTORS", str(tmp_path / "vectors"))

    def computed(self, texts, model="a"):
        asked = []

        def lengths(missing):
            asked.extend(missing)
            return np.array([[len(text)] for text in missing])

        assert remembered(model, texts, lengths, "").ravel().tolist() == list(map(len, texts))
        return asked

    def test_only_what_is_new_to_a_model_is_computed(self):
        assert self.computed(["x", "yy", "x"]) == ["x", "yy"]
        assert self.computed(["zzz", "yy"]) == ["zzz"]
        assert self.computed(["x"], model="b") == ["x"]

    @pytest.mark.skipif(os.name != "posix", reason="needs file modes")
    def test_it_is_private_and_holds_no_text(self):
        self.computed(["a private sentence"])
        assert stat.S_IMODE(cache_path().stat().st_mode) == 0o600
        assert b"private" not in cache_path().read_bytes()

    def test_the_oldest_entries_go(self, monkeypatch):
        monkeypatch.setattr(transformers, "MOST_ENTRIES", 2)
        self.computed(["x", "yy", "zzz"])
        assert self.computed(["x", "yy", "zzz"]) == ["x"]

    def test_a_damaged_file_is_replaced(self):
        self.computed(["x"])
        cache_path().write_bytes(b"damaged" * 1000)
        assert self.computed(["x"]) == ["x"]
        assert self.computed(["x"]) == []

    @pytest.mark.parametrize(
        "damage",
        [
            "UPDATE vectors SET vector = x'004000'",
            "UPDATE vectors SET vector = x'007e'",  # NaN
            "UPDATE vectors SET vector = x'0140'",
            "UPDATE vectors SET vector = NULL",
            "UPDATE vectors SET vector = 7",
            "UPDATE vectors SET vector = CAST(x'ff' AS TEXT)",
            "UPDATE vectors SET checksum = 'text'",
            "ALTER TABLE vectors DROP COLUMN checksum",
            "ALTER TABLE vectors ADD COLUMN more",
            "DROP TABLE vectors; CREATE VIEW vectors AS SELECT 1 AS key",
        ],
    )
    def test_damaged_rows_and_tables_are_made_again(self, damage):
        self.computed(["x", "yy"])
        with closing(sqlite3.connect(cache_path())) as database:
            database.executescript(damage)
        assert self.computed(["x", "yy"]) == ["x", "yy"]
        assert self.computed(["x", "yy"]) == []

    def test_no_flipped_byte_changes_a_result(self):
        texts = ["x" * length for length in range(1, 9)]
        self.computed(texts)
        whole = np.fromfile(cache_path(), np.uint8)
        rng = np.random.default_rng(0)
        for place in rng.choice(np.flatnonzero(whole), 200, replace=False):
            damaged = whole.copy()
            damaged[place] ^= 1 << rng.integers(8)
            damaged.tofile(cache_path())
            self.computed(texts)

    def test_the_file_of_the_old_format_goes(self, tmp_path):
        old = tmp_path / "vectors" / "vectors-1.sqlite3"
        old.parent.mkdir()
        old.touch()
        self.computed(["x"])
        assert not old.exists()

    def test_a_folder_that_cannot_be_made_costs_only_time(self, tmp_path):
        (tmp_path / "vectors").write_text("a file in the way")
        assert self.computed(["x"]) == self.computed(["x"]) == ["x"]
