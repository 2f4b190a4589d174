"""What the fitted weights read: of each candidate, and of the search as a whole.

A feature that needs a model is left out where there is none.
"""

import re

import numpy as np

from relis_gym.data.layout import layout
from relis_gym.meaning.claims import claim_of
from relis_gym.reward_models.questions.passages import passages
from relis_gym.reward_models.questions.search import Search
from relis_gym.support.arrays import Floats
from relis_gym.text.words import find_tokens

Columns = dict[str, Floats]

_KINDS_OF_FIGURE = {
    "money": {"money", "percent"},
    "date": {"year", "month", "day", "weekday", "time"},
    "amount": {"count", "money", "percent"},
}
_FREE = re.compile(r"\b(?:free|no (?:charge|cost|fee)|nothing)\b")
_DEFINES = re.compile(r"\b(?:is|are|was|were) (?:an?|the|one of)\b|\b(?:refers? to|defined as)\b")
_FEWEST_WORDS = 3  # few questions that were fitted on have less, though a query of keywords may
_PERSONAL = {"i", "me", "my", "we", "our", "you", "your"}


def of_candidates(found: Search) -> Columns:
    cluster, matches, at = found.cluster, found.matches, found.candidates
    fits = has_what_is_wanted(found)
    columns = {
        "words with context": matches.with_context[at],
        "words around": matches.around[at],
        "length": np.log(cluster.lengths[at].clip(max=40)),
        "opens a section": layout(cluster).opens_section[at],
        "has the figure": fits * (found.query.wants in _KINDS_OF_FIGURE),
        "defines": fits * (found.query.wants == "definition"),
    }
    if found.vectors is not None and found.cosines is not None:
        columns["cosine"] = 4 * found.cosines
        columns["like the others"] = 4 * found.vectors @ found.vectors.mean(axis=0)
    if found.logits is None:
        # Beside the reranker, these did not carry over from one corpus to another.
        columns |= {"bm25": matches.bm25[at], "phrases": matches.phrases[at]}
        columns |= {"words": matches.own[at], "has a name": fits * (found.query.wants == "name")}
    else:
        is_near = np.isin(abs(at[:, None] - at), (1, 2))
        odds = np.exp(found.logits / 2)
        columns |= {"logit": found.logits / 4, "near likely ones": is_near @ odds / odds.sum()}
        # Where the reranker finds nothing, its order says little, and the cosine counts for more.
        doubt = 1 / (1 + odds.max())
        columns |= {f"{name}, in doubt": doubt * columns[name] for name in ("logit", "cosine")}
        columns["words, in doubt"] = doubt * matches.own[at]
    return {name: np.asarray(values, float) for name, values in columns.items()}


def of_search(found: Search, shares: Floats) -> dict[str, float]:
    """Each candidate's features count by its share."""
    cluster, query, matches, at = found.cluster, found.query, found.matches, found.candidates
    is_foreign = passages(cluster).language[at] != query.language
    # Words that are missing say little about text in another language.
    native = 1 - float(shares @ is_foreign) if found.cosines is not None else 1.0
    missing = native * (1 - shares @ matches.around[at])
    wants_figure = query.wants in _KINDS_OF_FIGURE
    values = {
        "bias": 1.0,
        "other language": 1 - native,
        "words missing": native * (1 - matches.found),
        "words missing around": missing,
        "size of the subject": np.log1p(max(sum(map(bool, query.subject)), _FEWEST_WORDS)),
        "wants a fact": query.wants not in (None, "definition", "yes or no"),
        "wants yes or no": query.wants == "yes or no",
        "lacks the figure": wants_figure * (1 - shares @ has_what_is_wanted(found)),
        "broad": query.is_broad,
        "personal": not _PERSONAL.isdisjoint(find_tokens(query.text.lower())),
        "speech": shares @ (layout(cluster).speaker[at] > 0),
        "best share": shares.max(),
    }
    if found.cosines is not None:
        values["best cosine"] = found.cosines.max()
        values["mean cosine"] = found.cosines.mean()
    if found.logits is not None:
        values["best logit"] = found.logits.max() / 4
        # The reranker is blind to many a paraphrase, so its "no" counts most where words match.
        values["best logit, where words match"] = values["best logit"] * (1 - missing)
    return {name: float(value) for name, value in values.items()}


def has_what_is_wanted(found: Search) -> Floats:
    """Whether each candidate has the kind of thing that the query asks for, and does not give."""
    cluster, query = found.cluster, found.query
    given = set(claim_of(query.text, query.language).figures)
    words = set(find_tokens(query.text.lower()))

    def has_it(index: int) -> bool:
        text = cluster.sentences[index].text
        if query.wants == "definition":
            return _DEFINES.search(text) is not None
        if query.wants == "name":
            later = find_tokens(text)[1:]
            return any(word[0].isupper() and word.lower() not in words for word in later)
        figures = set(claim_of(text, passages(cluster).language[index]).figures) - given
        kinds = {figure.kind for figure in figures} | ({"money"} if _FREE.search(text) else set())
        return not kinds.isdisjoint(_KINDS_OF_FIGURE.get(query.wants or "", ()))

    if query.wants in (None, "yes or no"):
        return np.zeros(len(found.candidates))
    return np.array([has_it(index) for index in found.candidates.tolist()], float)
