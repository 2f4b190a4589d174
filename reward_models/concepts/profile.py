"""What the documents say about their sentences and grams, whatever is asked of them."""

import re
from dataclasses import dataclass

import numpy as np

from relis_gym.data.analyses import once_per_cluster
from relis_gym.data.cluster import Cluster
from relis_gym.data.layout import Layout, layout
from relis_gym.meaning.repeats import copied_documents
from relis_gym.reward_models.concepts.grams import Columns, Poolable
from relis_gym.support.arrays import Bags, Bools, Floats, Ints, offsets
from relis_gym.text.readability import reports_a_change

# What a section is for, by its heading.
_ROLES = {
    role: re.compile(rf"\b(?:{words})", re.I)
    for role, words in {
        "summary": r"abstract$|summary\W*$|highlights|key (?:point|finding|takeaway|result|fact)"
        r"|tl;?dr|at a glance|in brief|résumé|resum[eo]n?$|zusammenfassung|samenvatting|riassunto",
        "introduction": r"introduc|overview|motivation|purpose|einleitung|inleiding",
        "conclusion": r"conclu|recommendation|decisions?$|next steps|action items|outlook|fazit",
        "results": r"result|finding|discussion|evaluation",
        "aside": r"acknowledg|(?:related|previous|prior) (?:work|research)|appendix|disclaimer"
        r"|forward.looking|^about |notes to|accounting polic|funding$|licen[cs]e$|copyright",
    }.items()
}
_MOST_HOLDERS = 20  # documents
_MOST_BEFORE_HIGHLIGHTS = 2  # sentences


@dataclass(frozen=True, eq=False)
class Profile:
    uses: Ints  # (grams,)
    word_uses: Ints  # (stems,) outside copied documents
    postings: Bags  # the sentences that use each gram
    first_postings: Bags  # the same rows, with one use in the first of each document and else none
    holders: Ints  # (grams,) how many documents use each
    words: Bags  # each sentence's stems, less stop words
    counted: Bools  # (sentences,) it is prose or a title, in a document that copies no other
    position: Ints  # (sentences,) in its document's prose, from 1
    first: Ints  # (sentences,) the first sentence of its document
    end: Ints  # (sentences,) and the one after the last
    tokens: Floats  # (sentences,)
    content_words: Floats  # (sentences,)
    sentence: Columns
    gram: Columns
    word: Columns


@once_per_cluster
def profile(cluster: Cluster) -> Profile:
    """The counts and columns that no query or budget changes."""
    ngrams = cluster.ngrams
    places = layout(cluster)
    document = cluster.document_of
    n = len(document)
    n_stems = len(ngrams.stems)
    bounds = offsets(np.bincount(document))
    first = bounds[document]
    end = bounds[document + 1]
    prose = places.prose | ~places.prose.any()
    copied = copied_documents(cluster.sentences, cluster.first_copy, len(bounds) - 1)[document]
    original_stems = ngrams.token_stem[~copied[ngrams.token_sentence]]
    word_uses = np.bincount(original_stems, minlength=n_stems)
    counted = (prose | (cluster.positions == 1)) & ~copied  # a title is part of the lead
    prose_before = offsets(prose)
    position = (prose_before[1:] - prose_before[first]).clip(1)
    size = (prose_before[end] - prose_before[first]).clip(1)
    tokens = np.bincount(ngrams.token_sentence, minlength=n).clip(1).astype(np.float32)

    uses = np.bincount(ngrams.use_gram, minlength=len(ngrams))
    word = _word_columns(cluster, word_uses.clip(1))
    gram = _gram_columns(cluster, places, tokens, uses)
    is_word = np.append(~ngrams.stop, np.zeros(len(ngrams) - n_stems, bool))
    words = ngrams.bags.keep(is_word[ngrams.bags.item])
    marks = {
        "words": np.ones(n_stems),
        "number": word["number"],
        "title": gram["in title"][:n_stems],
    }
    held = Poolable(marks).over(words).total
    postings = ngrams.bags.transposed(len(ngrams))
    first_postings = _first_in_each_document(postings, document, counted)
    holders = np.add.reduceat(first_postings.uses, postings.start[:-1], dtype=np.int32)
    spread = np.log(holders.clip(1, _MOST_HOLDERS))
    phrases = Poolable({"shared": spread * (ngrams.is_bigram & ngrams.has_content)}).over(
        ngrams.bags
    )
    sentence = {
        "shared phrases": np.sqrt(phrases.total["shared"] / (tokens + 3)),
        "most shared phrase": phrases.most["shared"],
        "reports a change": _reporting_a_change(cluster),
        "position": np.log(position.clip(max=300)),
        "earliness": 1 / position,
        "opens document": position == 1,
        "depth": position / size,
        "from end": np.log1p((size - position).clip(0, 100)),
        "document size": np.log(size.clip(max=500)),
        "sentence length": np.log(tokens.clip(max=100)),
        "content": held["words"] / tokens,
        "numbers": np.sqrt(held["number"] / tokens),
        "names": np.bincount(ngrams.token_sentence, ngrams.token_capitalised, n) / tokens,
        "quotation": np.bincount(ngrams.token_sentence, ngrams.token_quoted, n) / tokens,
        "question": np.array([s.text[-1] in "?？؟" for s in cluster.sentences]),
        "bracket": np.array(["(" in s.text for s in cluster.sentences]),
        "likeness to title": held["title"] / (held["words"] + 3),
        "recency": _recency(cluster)[document],
        **_structure(places, tokens, first),
    }
    return Profile(
        uses=uses,
        word_uses=word_uses,
        postings=postings,
        first_postings=first_postings,
        holders=holders,
        words=words,
        counted=counted,
        position=position,
        first=first,
        end=end,
        tokens=tokens,
        content_words=held["words"],
        sentence=sentence,
        gram=gram,
        word=word,
    )


def _first_in_each_document(postings: Bags, document: Ints, counted: Bools) -> Bags:
    is_counted = counted[postings.item]
    among_counted = postings.keep(is_counted) if not counted.all() else postings
    owner = document.astype(np.int32)[among_counted.item]
    is_first = np.ones(len(owner) + 1, bool)
    is_first[1:-1] = owner[1:] != owner[:-1]
    is_first[among_counted.start] = True
    uses = np.zeros(len(postings.item), np.int32)
    uses[is_counted] = is_first[:-1]
    return postings._replace(uses=uses)


def _structure(places: Layout, tokens: Floats, first: Ints) -> Columns:
    own = np.arange(len(tokens))
    section_start = np.maximum.accumulate(own * places.opens_section)
    paragraph = np.cumsum(places.opens_paragraph)
    spoken = places.speaker > 0
    roles = {
        f"in {role}": np.array([bool(words.search(h)) for h in places.headings])[places.section]
        for role, words in _ROLES.items()
    }
    # Only a list that opens its document or sums it up holds highlights. Any other is like prose.
    running_text = offsets(places.prose & ~places.list_item)
    is_early = running_text[own] - running_text[first] <= _MOST_BEFORE_HIGHLIGHTS
    return {
        **roles,
        "place in section": np.log1p((own - section_start).clip(max=30)),
        "opens paragraph": places.opens_paragraph,
        "paragraph length": np.log(np.bincount(paragraph, tokens)[paragraph].clip(max=300)),
        "list item": places.list_item & (is_early | roles["in summary"] | roles["in conclusion"]),
        "spoken": spoken,
        "speaker's share": spoken
        * np.bincount(places.speaker, tokens)[places.speaker]
        / tokens.sum(),
    }


def _reporting_a_change(cluster: Cluster) -> Bools:
    ngrams = cluster.ngrams
    reports = np.zeros(len(cluster.sentences), bool)
    if cluster.language == "en":
        numeric = np.strings.isdigit(np.array(ngrams.stems, "U1"))
        numbers = np.bincount(ngrams.token_sentence[numeric.take(ngrams.token_stem)])
        candidates = np.flatnonzero(numbers).tolist()
        reports[candidates] = [reports_a_change(cluster.sentences[i].text) for i in candidates]
    return reports


def _recency(cluster: Cluster) -> Floats:
    """From -1 for the oldest document to 1: by date if all have one, else in the order given."""
    dates = [document.date or "" for document in cluster.documents]
    order = np.argsort(dates, kind="stable") if all(dates) else np.arange(len(dates))
    return (2 * np.argsort(order) - (len(dates) - 1)) / max(len(dates) - 1, 1)


def _gram_columns(cluster: Cluster, places: Layout, tokens: Floats, uses: Ints) -> Columns:
    ngrams = cluster.ngrams
    use_token = cluster.ngrams.use_token

    def mean(by_token: Floats | Bools) -> Floats:
        totals = np.bincount(ngrams.use_gram, by_token.take(use_token), len(ngrams))
        return (totals / uses).astype(np.float32)

    def written_in(texts: set[str]) -> Bools:
        text = "\n".join(sorted(texts)).strip()
        return ngrams.count_in(text) > 0 if text else np.zeros(len(ngrams), bool)

    opens = ngrams.token_opens
    sentence = ngrams.token_sentence
    own = np.arange(len(sentence), dtype=np.int32)
    place = (own - np.maximum.accumulate(own * opens)).astype(np.float32) / tokens[sentence]
    return {
        "place in sentence": mean(place),
        "quoted": mean(ngrams.token_quoted),
        "capitalised": mean(ngrams.token_capitalised & ~opens),
        "in title": written_in({document.title or "" for document in cluster.documents}),
        "in heading": written_in(set(places.headings)),
    }


def _word_columns(cluster: Cluster, uses: Ints) -> Columns:
    ngrams = cluster.ngrams
    n = len(ngrams.stems)
    length = np.fromiter(map(len, ngrams.stems), np.float32, n)
    number = np.fromiter(map(str.isdigit, ngrams.stems), bool, n)
    return {
        "stop word": ngrams.stop,
        "length": length.clip(max=12),
        "number": number,
        "year": number & (length == 4),
        # A word with few different neighbours is part of a name or a set phrase.
        "followers": np.bincount(ngrams.first[n:], minlength=n) / uses,
        "leaders": np.bincount(ngrams.last[n:], minlength=n) / uses,
    }
