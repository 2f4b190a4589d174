"""What the networks read: of each candidate, of each companion of the best, and of the query."""

from typing import Any

import numpy as np
import regex

from relis_gym.data.layout import layout, timeline
from relis_gym.meaning.bm25 import content_stems, stem_holders
from relis_gym.reward_models.questions.passages import document_languages, label_holders, passages
from relis_gym.reward_models.questions.query import SEVERAL, SUMMARY
from relis_gym.reward_models.questions.search import Search, from_after, from_before
from relis_gym.support.arrays import Bools, Floats, Ints
from relis_gym.support.networks import as_rows
from relis_gym.text.readability import opens_with_a_person, refers_back

YEAR = regex.compile(r"\b(?:19|20)\d\d\b")
_LOGIT_SCALE = 4
_LEAST = 1e-4  # chance
_NEARBY = 3  # sentences on either side of the best one
_LIKELY_ENOUGH = 0.01  # of the best one's chance, for a companion from elsewhere
_LONGEST_LIST = 40  # sentences


def of_candidates(found: Search) -> Floats:
    """A row for each candidate. The first column is the reranker's logit."""
    cluster = found.cluster
    retrieval = found.retrieval
    at = found.candidates
    places = passages(cluster)
    cosines = np.nan_to_num(retrieval.cosines)
    logits = found.logits / _LOGIT_SCALE
    above_least = np.zeros(len(cosines))
    above_least[at] = (logits - logits.max() + 2).clip(0)
    moments = np.nan_to_num(timeline(cluster).moment)
    in_row = np.array([bool(cluster.documents[number].cells) for number in cluster.document_of[at]])
    return as_rows(
        {
            "logit": logits,
            "logit below the best": (logits - logits.max()).clip(-3),
            "best logit": logits.max(),
            "logit before": from_before(cluster, above_least)[at],
            "logit after": from_after(cluster, above_least)[at],
            "cosine": cosines[at],
            "not encoded": np.isnan(retrieval.cosines[at]),
            "cosine before": from_before(cluster, cosines)[at],
            "best cosine": cosines[at].max(),
            "BM25": retrieval.bm25[at],
            "words": retrieval.own[at],
            "words in its label": retrieval.in_label[at],
            "row": in_row,
            "words in its cells": in_row * retrieval.in_label[at],
            "words with context": retrieval.with_context[at],
            "most words with context": retrieval.with_context[at].max(),
            "words found": retrieval.found,
            "words of the query": np.log1p(len(_stems(found))),
            "other language": document_languages(cluster)[cluster.document_of[at]]
            != found.query.language,
            "length": np.log(cluster.lengths[at].clip(max=60)),
            "asks": places.asks[at],
            "replies": from_before(cluster, places.asks)[at],
            "heading": places.is_heading[at],
            "opens a section": layout(cluster).opens_section[at],
            "lateness": moments[cluster.document_of[at]] / max(moments.max(), 1),
            **_of_codes(found),
            **_of_names(found),
        }
    )


def _of_codes(found: Search) -> dict[str, Any]:
    """Whether a candidate lacks the query's codes or years, or has others."""
    cluster = found.cluster
    query = found.query
    at = found.candidates
    places = passages(cluster)
    lacks_code, lacks_code_nearby, other_year = np.zeros((3, len(at)), bool)
    years = set(YEAR.findall(query.text))
    for place, index in enumerate(at.tolist() if query.codes else ()):
        own = cluster.sentences[index].text
        label = places.labels[places.label[index]]
        before = cluster.sentences[index - 1].text if places.follows[index] else ""
        lacking = [code for code in query.codes if not code.search(f"{label}\n{own}")]
        lacks_code[place] = bool(lacking)
        lacks_code_nearby[place] = not all(code.search(before) for code in lacking)
        its_years = YEAR.findall(own) or YEAR.findall(label)
        other_year[place] = bool(years and its_years and lacking) and years.isdisjoint(its_years)
    return {
        "asks for a code": bool(query.codes),
        "lacks a code": lacks_code,
        "lacks a code nearby": lacks_code_nearby,
        "other year": other_year,
        "a code is absent": query.absent_codes > 0,
    }


def _of_names(found: Search) -> dict[str, Any]:
    """The shares of the query's names that a candidate lacks, and that stand nowhere."""
    cluster = found.cluster
    asked = list(found.query.names)
    names = stem_holders(cluster, asked) | label_holders(cluster, asked)
    nearby = names | from_before(cluster, names)
    count = max(len(asked), 1)
    return {
        "names lacking": (~nearby[found.candidates]).sum(axis=1) / count,
        "names absent": (~names.any(axis=0)).sum() / count,
    }


def of_another_year(found: Search) -> Bools:
    """The candidates that name only other years, if some candidate has the one asked for."""
    codes = _of_codes(found)
    return codes["other year"] & ~codes["lacks a code"].all()


def companions(found: Search, shares: Floats) -> Ints:
    """The sentences that the best one may need: alternatives, neighbours, and a whole list."""
    cluster = found.cluster
    best = found.candidates[shares.argmax()]
    in_list = passages(cluster).in_list
    near = np.arange(max(best - _LONGEST_LIST, 0), min(best + _LONGEST_LIST, len(in_list)))
    near = near[cluster.document_of[near] == cluster.document_of[best]]
    first = _list_of(found, best)
    is_listed = (first >= 0) & ((in_list[near] == first) | (near == first - 1))
    alternatives = found.candidates[shares >= _LIKELY_ENOUGH * shares.max()]
    chosen = np.union1d(alternatives, near[is_listed | (abs(near - best) <= _NEARBY)])
    return chosen[chosen != best]


def list_parts(found: Search, best: int, at: Ints) -> tuple[Bools, Bools]:
    """Which of these sentences are items of the best one's list, and which leads into it."""
    places = passages(found.cluster)
    first = _list_of(found, best)
    is_item = (first >= 0) & (places.in_list[at] == first)
    is_lead_in = (first > 0) & (at == first - 1) & places.follows[first]
    return is_item, is_lead_in


def _list_of(found: Search, sentence: int) -> int:
    """The first sentence of the list that this one stands in or leads into, or -1."""
    places = passages(found.cluster)
    leads_in = sentence + 1 < len(places.follows) and places.follows[sentence + 1]
    is_item = places.in_list[sentence] >= 0
    return int(places.in_list[sentence if is_item or not leads_in else sentence + 1])


def of_companions(found: Search, shares: Floats, at: Ints, wording: Floats) -> Floats:
    """A row for each of `companions`. `shares` are the candidates' chances, given an answer."""
    cluster = found.cluster
    places = passages(cluster)
    best = int(found.candidates[shares.argmax()])
    best_text = cluster.sentences[best].text
    texts = [cluster.sentences[index].text for index in at]
    share_of = np.zeros(len(cluster.sentences))
    share_of[found.candidates] = shares
    logit_of = np.full(len(cluster.sentences), found.logits.min())
    logit_of[found.candidates] = found.logits
    logit_of = logit_of.clip(-2 * _LOGIT_SCALE) / _LOGIT_SCALE
    cosines = np.nan_to_num(found.retrieval.cosines)
    is_item, is_lead_in = list_parts(found, best, at)
    of_list = np.log(_LEAST + np.sort(share_of[at][is_item | is_lead_in])[-2:].sum())
    is_before = (at == best - 1) & places.follows[best]
    is_after = (at == best + 1) & places.follows[at]
    announces = np.array([text.endswith(":") for text in texts], bool)
    refers = np.array([refers_back(text, cluster.language) for text in texts], bool)
    holds = stem_holders(cluster, _stems(found))
    paragraph = np.cumsum(layout(cluster).opens_paragraph)
    best_words = set(content_stems(best_text, cluster.language))
    words = [set(content_stems(text, cluster.language)) for text in texts]
    return as_rows(
        {
            "share": np.log(_LEAST + share_of[at]) / _LOGIT_SCALE,
            "beside the best": share_of[at] / shares.max(),
            "best share": shares.max(),
            "entropy": _entropy(shares),
            "rank": np.log((shares > share_of[at, None]).sum(axis=1).clip(1, 10)),
            "logit": logit_of[at],
            "logit of the best": logit_of[best],
            "logit before": from_before(cluster, logit_of - logit_of.min())[at],
            "logit after": from_after(cluster, logit_of - logit_of.min())[at],
            "cosine": cosines[at],
            "several": wording[SEVERAL] / _LOGIT_SCALE,
            "before": is_before,
            "after": is_after,
            "earlier": at < best,
            "distance": np.log(abs(at - best).clip(max=10)),
            "same paragraph": paragraph[at] == paragraph[best],
            "same document": cluster.document_of[at] == cluster.document_of[best],
            "item of its list": is_item,
            "lead-in of its list": is_lead_in,
            "the best leads into it": is_item & (places.in_list[best] < 0),
            "share of the list": (is_item | is_lead_in) * (1 + of_list / 10),
            "announces": announces & (is_before | is_lead_in),
            "the best announces": best_text.endswith(":") & (is_after | is_item),
            "asks": places.asks[at],
            "asks before": places.asks[at] & is_before,
            "the best asks": places.asks[best] & is_after,
            "the best refers to it": is_before & refers_back(best_text, cluster.language),
            "the best opens with a person": is_before & opens_with_a_person(best_text),
            "refers to the best": is_after & refers,
            "heading": places.is_heading[at],
            "length": np.log(cluster.lengths[at].clip(max=60)),
            "length of the best": np.log(min(cluster.lengths[best], 60)),
            "words that the best lacks": (holds[at] & ~holds[best]).sum(axis=1).clip(max=3),
            "words of the best": found.retrieval.own[best],
            "overlap": [len(own & best_words) / max(len(own), 1) for own in words],
        }
    )


def of_query(found: Search, answer_logit: float, shares: Floats, wording: Floats) -> Floats:
    """One row. `answer_logit` is the log-odds that some candidate answers."""
    cluster = found.cluster
    retrieval = found.retrieval
    at = found.candidates
    cosines = np.sort(np.nan_to_num(retrieval.cosines[at]))
    is_foreign = document_languages(cluster)[cluster.document_of[at]] != found.query.language
    return as_rows(
        {
            "summary": [wording[SUMMARY] / _LOGIT_SCALE],
            "answer": answer_logit / _LOGIT_SCALE,
            "best logit": found.logits.max() / _LOGIT_SCALE,
            "best share": shares.max(),
            "entropy": _entropy(shares),
            "best cosine": cosines[-1],
            "best cosines": cosines[-5:].mean(),
            "words found": retrieval.found,
            "most words with context": retrieval.with_context[at].max(),
            "sentences with a word": np.sqrt(np.mean(retrieval.own > 0)),
            "other language": shares @ is_foreign,
            "speech": np.mean(layout(cluster).speaker[at] > 0),
        }
    )


def _entropy(shares: Floats) -> float:
    return float(-shares @ np.log(shares + _LEAST))


def _stems(found: Search) -> list[str]:
    return content_stems(found.query.terms, found.cluster.language)
