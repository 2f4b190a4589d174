"""sumy's summarisers, lede and sentence-transformers, as peers in benchmarks and comparisons."""

from collections.abc import Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

from relis_gym.meaning.hub import switch_off_telemetry
from relis_gym.meaning.model_files import ENGLISH_ENCODER
from relis_gym.support import extras
from relis_gym.text.languages import stem_words, stop_words
from relis_gym.text.sentences import split_sentences
from relis_gym.text.words import count_words, find_tokens

METHODS = {
    "LexRank": "lex_rank:LexRankSummarizer",
    "TextRank": "text_rank:TextRankSummarizer",
    "SumBasic": "sum_basic:SumBasicSummarizer",
    "Luhn": "luhn:LuhnSummarizer",
    "LSA": "lsa:LsaSummarizer",
}
_WORDS_PER_SENTENCE = 25
_CHARACTERS_PER_WORD = 6.5  # of English news, with the space


class _Tokenizer:
    """Our splitter and tokens. sumy's own need NLTK's data files, and are slower."""

    def __init__(self, language: str) -> None:
        self.language = language

    def to_words(self, sentence: str) -> list[str]:
        return find_tokens(sentence)


def sumy_summary(method: str, texts: Sequence[str], language: str, words: int) -> str:
    """The best-rated sentences that fit in `words`, with sumy's stop list and English stemmer."""
    extras.require("benchmark", "comparing with sumy")
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer

    tokenizer = _Tokenizer(language)
    sentences = [text for document in texts for text, _, _ in split_sentences(document, language)]
    document = ObjectDocumentModel([Paragraph([Sentence(text, tokenizer) for text in sentences])])
    stemmer = Stemmer("english") if language == "en" else lambda w: stem_words([w], language)[0]
    summarizer = resolve_name(f"sumy.summarizers.{METHODS[method]}")(stemmer)
    summarizer.stop_words = _sumy_stop_words(language)

    def fitting(ranked: Sequence[Any]) -> list[Any]:
        chosen = []
        left = words
        for info in ranked:
            if (size := count_words(str(info.sentence))) <= left:
                chosen.append(info)
                left -= size
        return chosen

    return " ".join(map(str, summarizer(document, fitting)))


@cache
def _sumy_stop_words(language: str) -> frozenset[str]:
    """sumy's own list, as its users have it, or ours for a language that it lacks."""
    from sumy.utils import get_stop_words

    try:
        return get_stop_words(language)
    except LookupError:
        return stop_words(language)


def lede_summary(texts: Sequence[str], language: str, words: int) -> str:
    """lede takes one text in any language, and a budget in characters."""
    extras.require("benchmark", "comparing with lede")
    import lede

    return str(lede.summarize("\n\n".join(texts), max_length=int(_CHARACTERS_PER_WORD * words)))


def k_means_summary(texts: Sequence[str], language: str, words: int) -> str:
    """The sentence nearest to each centre of the embeddings, as bert-extractive-summarizer does."""
    from sklearn.cluster import KMeans

    sentences = [text for document in texts for text, _, _ in split_sentences(document, language)]
    vectors = _sentence_transformer().encode(sentences, show_progress_bar=False)
    centres = min(max(words // _WORDS_PER_SENTENCE, 1), len(sentences))
    distances = KMeans(centres, random_state=0).fit_transform(vectors)
    return " ".join(sentences[index] for index in sorted(set(distances.argmin(axis=0))))


@cache
def _sentence_transformer() -> Any:
    switch_off_telemetry()
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(
        ENGLISH_ENCODER.name, revision=ENGLISH_ENCODER.revision, device="cpu"
    )
