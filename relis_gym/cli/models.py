"""`relis models`: show the models, and fetch them ahead of their use."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from relis_gym.cli import say
from relis_gym.meaning import model_files
from relis_gym.meaning.model_files import Model
from relis_gym.meaning.points.match import for_points
from relis_gym.meaning.transformers import cache_path
from relis_gym.reward_models.questions.networks import shipped_weights
from relis_gym.reward_models.sentence_scorer.model import shipped_model
from relis_gym.text.display import printable


def _for_english() -> dict[str, Model]:
    return {
        "summaries and minutes in English, as we fine-tuned it": shipped_model().scorer.encoder,
        "questions in English": model_files.ENGLISH_ENCODER,
        "questions in English, as we fine-tuned it": shipped_weights().reranker.model,
        "themes in English, as we fine-tuned it": for_points(model_files.ENGLISH_ENCODER),
    }


def _for_other_languages() -> dict[str, Model]:
    return {
        "questions in other languages": model_files.MULTILINGUAL_ENCODER,
        "ranking their answers": model_files.MULTILINGUAL_RERANKER,
        "themes in other languages, as we fine-tuned it": for_points(
            model_files.MULTILINGUAL_ENCODER
        ),
    }


def add_arguments(parser: ArgumentParser) -> None:
    """The flags of `relis models`."""
    add = parser.add_argument
    add("--download", action="store_true", help="fetch those that are missing or damaged")
    add("--to", metavar="FOLDER", help="put them in a folder, for a machine without a network")
    add("--english", action="store_true", help="only the small ones for English")


def run(arguments: Namespace) -> None:
    """Fetch the models if asked to, and list them."""
    home = Path(arguments.to) if arguments.to else model_files.models_home()
    models = _for_english() | ({} if arguments.english else _for_other_languages())
    if arguments.download or arguments.to:
        for model in models.values():
            model_files.obtain(model, home, patient=True)
    for use, model in models.items():
        print(f"{model.name} at {model.revision[:8]}\n  for {use}; {_state(model, home)}")
    print(printable(f"Models are kept in {home}"))
    if arguments.to:
        say("on the other machine, give this folder as --encoder, or name it in RELIS_MODELS")
    elif path := cache_path():
        print(printable(f"Vectors of the texts that were read are kept in {path.parent}"))


def _state(model: Model, home: Path) -> str:
    if converted := model_files.read_converted(model.folder(home)):
        return f"ready, {(len(converted.graph) + len(converted.tokenizer)) / 1e6:.0f} MB"
    return f"not here yet, {model.megabytes} MB to download"
