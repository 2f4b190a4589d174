"""Encoders that are not built in, as tiny models with random weights."""

import json

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, pre_tokenizers
from tokenizers.models import WordLevel

from relis_gym import RelisError
from relis_gym.meaning import encoders, model_files
from relis_gym.meaning.encoders import choose_encoder, embed, encoder_identity
from relis_gym.meaning.model_files import ModelUnsupported
from relis_gym.support import extras

TEXTS = ["the wall is high", "what is the cost of the wall", "cost"]
WORDS = ["[UNK]", "query", "passage", ":", *sorted(set(" ".join(TEXTS).split()))]
SIZE = 32
PROMPTS = {"query": "query: ", "passage": "passage: "}


def weights():
    layer = "encoder.layer.0"
    attention = ("self.query", "self.key", "self.value", "output.dense")
    dense = [f"attention.{part}" for part in attention] + ["intermediate.dense", "output.dense"]
    rng = np.random.default_rng(0)
    for kind in ("word", "position", "token_type"):
        yield f"embeddings.{kind}_embeddings.weight", rng.normal(size=(SIZE, SIZE))
    for name in dense:
        yield f"{layer}.{name}.weight", rng.normal(size=(SIZE, SIZE)) / 10
        yield f"{layer}.{name}.bias", np.zeros(SIZE)
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        yield f"{name}.LayerNorm.weight", np.ones(SIZE)
        yield f"{name}.LayerNorm.bias", np.zeros(SIZE)


def write_model(folder, dtype=np.float32, pooling="mean_tokens", prompts=None, **config):
    sizes = ("hidden_size", "intermediate_size", "vocab_size", "type_vocab_size")
    bert = dict.fromkeys([*sizes, "max_position_embeddings"], SIZE) | {
        "model_type": "bert",
        "hidden_act": "gelu",
        "layer_norm_eps": 1e-12,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    modules = [
        {"name": kind, "path": path, "type": f"sentence_transformers.models.{kind}"}
        for path, kind in (("", "Transformer"), ("1_Pooling", "Pooling"))
    ]
    settings = {
        "config.json": bert | config,
        "modules.json": modules,
        "1_Pooling/config.json": {
            "word_embedding_dimension": SIZE,
            f"pooling_mode_{pooling}": True,
        },
        "config_sentence_transformers.json": {"prompts": prompts or {}},
        "tokenizer_config.json": {"tokenizer_class": "TokenizersBackend", "pad_token": "[UNK]"},
    }
    (folder / "1_Pooling").mkdir(parents=True)
    for name, content in settings.items():
        (folder / name).write_text(json.dumps(content))
    tokenizer = Tokenizer(WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    save_file({name: w.astype(dtype) for name, w in weights()}, folder / "model.safetensors")
    return folder


def vectors(spec, role=None, texts=TEXTS):
    return embed(choose_encoder(spec, ["en"]), texts, role=role)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_weights_may_have_16_bits(tmp_path, dtype):
    short = vectors(write_model(tmp_path / "short", dtype))
    np.testing.assert_allclose(short, vectors(write_model(tmp_path / "full")), atol=0.02)


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token", "max_tokens", "lasttoken"])
def test_pooling_and_prompts_agree_with_sentence_transformers(tmp_path, pooling):
    reference = pytest.importorskip("sentence_transformers")
    prompts = {"query": "query: ", "document": "passage: "}
    folder = write_model(tmp_path, pooling=pooling, prompts=prompts)
    theirs = reference.SentenceTransformer(str(folder), device="cpu")
    assert isinstance(choose_encoder(folder, ["en"]), encoders.SentenceEncoder)
    for role in ("query", "document", None):
        np.testing.assert_allclose(vectors(folder, role), vectors(theirs, role), atol=0.02)


@pytest.mark.parametrize(("name", "prompts"), [("own", PROMPTS), ("e5-small-v2", None)])
def test_prompts_outlast_the_conversion(hub, tmp_path, name, prompts):
    write_model(hub.folder / "maker" / name, prompts=prompts)
    plain = write_model(tmp_path / "plain")
    assert encoder_identity(choose_encoder(f"maker/{name}", ["en"])).startswith("maker/")
    converted = model_files.Model(f"maker/{name}").folder(model_files.models_home())
    for role, prompt in (("query", "query: "), ("document", "passage: ")):
        expected = vectors(plain, texts=[prompt + text for text in TEXTS])
        assert np.array_equal(vectors(f"maker/{name}", role), expected)
        assert np.array_equal(vectors(converted, role), expected)


def test_a_plain_object_ignores_the_role():
    assert np.array_equal(vectors("words", "query"), vectors("words"))
    with pytest.raises(RelisError, match="unknown role"):
        vectors("words", "passage")


def test_sentence_transformers_runs_the_rest_and_never_asks_the_hub(hub):
    pytest.importorskip("sentence_transformers")
    options = {"dtype": ml_dtypes.bfloat16, "pooling": "weightedmean_tokens", "prompts": PROMPTS}
    folder = write_model(hub.folder / "maker" / "weighted", **options)
    from_folder = vectors(folder, "document")
    assert not hub.asked
    assert np.array_equal(from_folder, vectors(folder, texts=[f"passage: {t}" for t in TEXTS]))
    assert np.array_equal(from_folder, vectors("maker/weighted", "document"))
    assert not any("torch" in agent or "session" in agent for agent in hub.agents)
    hub.asked.clear()
    encoders._loaded.clear()
    assert np.array_equal(from_folder, vectors("maker/weighted", "document"))
    assert not hub.asked


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "mpnet"}, r"relis-gym\[neural\]"),
        ({"pooling": "weightedmean_tokens"}, r"relis-gym\[neural\]"),
        ({"model_type": "new", "auto_map": {}}, "its own code"),
        ({"architectures": ["BertForSequenceClassification"]}, "no sentence encoder"),
        ({"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]}, "but a GPT2LMHeadModel"),
    ],
)
def test_what_cannot_run_is_refused_before_its_weights(hub, monkeypatch, capsys, config, cause):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    folder = write_model(hub.folder / "maker" / "other", **config)
    if "architectures" in config:
        (folder / "modules.json").unlink()
    for spec in ("maker/other", folder):
        with pytest.raises(RelisError, match=f"other .*{cause}"):
            choose_encoder(spec, ["en"])
    assert not any(path.endswith((".safetensors", "tokenizer.json")) for path in hub.asked)
    assert "Downloading" not in capsys.readouterr().err


def test_a_converted_reranker_is_refused(models):
    model_files.obtain(model_files.ENGLISH_RERANKER, model_files.models_home(), patient=True)
    folder = model_files.ENGLISH_RERANKER.folder(model_files.models_home())
    with pytest.raises(ModelUnsupported, match="but a reranker"):
        choose_encoder(folder, ["en"])


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_damaged_folder_is_refused(tmp_path, name):
    (write_model(tmp_path) / name).write_text("cut short")
    with pytest.raises(RelisError, match=r"damaged|cannot be run"):
        choose_encoder(tmp_path, ["en"])
