"""Speed on a corpus, as ratios to a peer in the same run."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import count, cycle, islice
from time import perf_counter, process_time
from typing import Any
from unittest.mock import patch

import gymnasium as gym
import numpy as np
from threadpoolctl import threadpool_limits

from relis_gym.agents.papers.linear import ReplayTDAgent, td_updates
from relis_gym.data.cluster import Cluster
from relis_gym.data.synthetic import synthetic_cluster
from relis_gym.experiments.harness import peers
from relis_gym.experiments.harness.tables import Row
from relis_gym.experiments.speed import plain_replay
from relis_gym.experiments.speed.scale import largest_cluster
from relis_gym.experiments.speed.timing import (
    Bench,
    Job,
    python,
    race,
    race_apart,
    result,
    speed_experiment,
    texts_of,
    write_texts,
)
from relis_gym.mdp.rules import TERMINATE
from relis_gym.mdp.state_features import state_features
from relis_gym.meaning.model_files import ENGLISH_ENCODER, ENGLISH_RERANKER
from relis_gym.readers import read_paths
from relis_gym.summarizing.summarize import summarize
from relis_gym.support import extras
from relis_gym.support.arrays import Bools, Ints, unpad
from relis_gym.task import Task
from relis_gym.tuning import Tuner

WORDS = 100
_SOME_CLUSTERS = 10
_QUICK = "concepts-v2"  # which, like sumy and lede, runs no encoder
COPIES = 1024
CORPUS_COPIES = 256
_POLE = "CartPole-v1"
_OFF_TOPIC = "Which grapes grow best in a cold climate?"
_ONE_CORE = {"OMP_NUM_THREADS": "1", "RELIS_VECTORS": "off"}
_BARE = "a script with Gymnasium and one kernel"
_BARE_SCRIPT = """import gymnasium, numba
@numba.njit(cache=True)
def increment(x):
    return x + 1
increment(1)
"""
_PEER = "sentence-transformers, retrieve and rerank"
# Like us it reranks 12 sentences. It is given them ready split.
_PEER_SCRIPT = f"""
import json, sys, torch
from sentence_transformers import CrossEncoder, SentenceTransformer

torch.set_num_threads(1)
encoder = SentenceTransformer({ENGLISH_ENCODER.name!r}, revision={ENGLISH_ENCODER.revision!r})
reranker = CrossEncoder({ENGLISH_RERANKER.name!r}, revision={ENGLISH_RERANKER.revision!r})

def answer(sentences, query):
    vectors = encoder.encode([query, *sentences], normalize_embeddings=True)
    best = (-vectors[1:] @ vectors[0]).argsort()[:12]
    return reranker.rank(query, [sentences[index] for index in best])

if __name__ == "__main__":
    answer(*json.load(open(sys.argv[1])))
"""


def against_peers(bench: Bench) -> Iterator[Row]:
    """`concepts-v2` against two summarisers that run no encoder either."""
    lexrank = partial(peers.sumy_summary, "LexRank")
    return _against({"sumy's LexRank": lexrank, "lede": peers.lede_summary}, bench.clusters)


def against_other_peers(bench: Bench) -> Iterator[Row]:
    """The same against sumy's other methods."""
    methods = [method for method in peers.METHODS if method != "LexRank"]
    others = {f"sumy's {method}": partial(peers.sumy_summary, method) for method in methods}
    return _against(others, bench.clusters[:_SOME_CLUSTERS])


def against_an_encoder(bench: Bench) -> Iterator[Row]:
    """The default against the usual recipe on the same encoder."""
    extras.require("neural", "comparing with sentence-transformers")
    from relis_gym.support.pytorch import repeatable

    others = {"sentence-transformers with k-means": peers.k_means_summary}
    others["sumy's LexRank"] = partial(peers.sumy_summary, "LexRank")
    with patch.dict(os.environ, OMP_NUM_THREADS="1"), threadpool_limits(1), repeatable(0):
        yield from _against(others, bench.clusters[: bench.size(_SOME_CLUSTERS, 1)], "default")


def _against(
    others: dict[str, Any], clusters: list[Cluster], reward: str = _QUICK
) -> Iterator[Row]:
    def times(cluster: Cluster) -> list[float]:
        texts = texts_of(cluster)
        theirs = [partial(peer, texts, cluster.language, WORDS) for peer in others.values()]
        return race(partial(summarize, texts, reward=reward, words=WORDS), *theirs, rounds=1)

    times(Cluster.example())  # imports and models load once
    ours, *theirs = np.mean(list(map(times, clusters)), axis=0)
    for name, seconds in zip(others, theirs, strict=True):
        yield result(
            f"Raw text to summary by {reward}, mean of {len(clusters)}", ours, name, seconds
        )


def stages(bench: Bench) -> Iterator[Row]:
    """Each stage finds the analysis of the stages before it on the cluster, and adds its own."""

    def one_by_one(cluster: Cluster) -> list[float]:
        folder = write_texts(texts_of(cluster), bench.scratch / cluster.fingerprint)
        marks = [process_time()]
        made: Any = [folder]
        for stage in chain.values():
            made = stage(made)
            marks.append(process_time())
        return np.diff(marks).tolist()

    chain: dict[str, Callable[[Any], Any]] = {
        "Reading": read_paths,
        "Splitting": Cluster.from_documents,
        "The reward": Task.create,
        "TD and ordering": lambda task: summarize(task.cluster, reward=task.reward),
    }
    summarize(Cluster.example())
    times = np.mean(list(map(one_by_one, bench.clusters)), axis=0)
    for stage, seconds in zip(chain, times, strict=True):
        yield result(stage, seconds, "all stages of a summary", times.sum())


def long_budget(bench: Bench) -> Iterator[Row]:
    """How the time grows with the length of the summary."""
    sentences = bench.size(2000, 200)
    texts = texts_of(synthetic_cluster(sentences))
    long = 5 * sentences
    short = sentences
    jobs = [partial(summarize, texts, words=words) for words in (long, short)]
    jobs[1]()
    ours, theirs = race(*jobs, rounds=bench.size(3, 1))
    yield result(f"--words {long} on {sentences:,} sentences", ours, f"--words {short}", theirs)


def whole_process(bench: Bench) -> Iterator[Row]:
    """The command, with and without compiling, against the least that such a script takes."""
    script = bench.scratch / "bare.py"
    script.write_text(_BARE_SCRIPT, "utf-8")
    folder = write_texts(texts_of(bench.clusters[0]), bench.scratch / "in")
    commands = ("-m", "relis_gym", "summarize", folder), (script,)

    def run(side: int, cache: int) -> None:
        python(*commands[side], NUMBA_CACHE_DIR=str(bench.scratch / f"cache-{cache}"))()

    our_caches = count()
    their_caches = count()
    first = (lambda: run(0, next(our_caches))), (lambda: run(1, next(their_caches)))
    ours, theirs = race(*first, rounds=bench.size(3, 1), clock=perf_counter)
    yield result("The first relis summarize, compiling", ours, _BARE, theirs)
    later = (lambda: run(0, 0)), (lambda: run(1, 0))
    ours, theirs = race(*later, rounds=bench.size(9, 1), clock=perf_counter)
    yield result("A later relis summarize", ours, _BARE, theirs)


def two_jobs(bench: Bench) -> Iterator[Row]:
    """What a second process gains `relis batch`."""
    size = bench.size(1000, 10)
    clusters = enumerate(islice(cycle(bench.clusters), size))
    rows = ({"id": number, "documents": texts_of(cluster)} for number, cluster in clusters)
    corpus = bench.scratch / "corpus.jsonl"
    corpus.write_text("".join(f"{json.dumps(row)}\n" for row in rows), "utf-8")
    jobs = [
        python("-m", "relis_gym", "batch", corpus, "--out", bench.scratch / str(n), "--jobs", n)
        for n in (2, 1)
    ]
    ours, theirs = race(*jobs, rounds=1, clock=perf_counter)
    yield result(f"batch --jobs 2 on {size:,} clusters", ours, "--jobs 1", theirs)


def steps(bench: Bench) -> Iterator[Row]:
    """Random legal episodes, drawn beforehand, against CartPole."""
    name = "relis/ExtractiveSumm-v0"
    cluster = bench.clusters[0]
    vector = gym.make_vec(name, COPIES, cluster=cluster)
    single = gym.make(name, cluster=cluster)
    actions, counted = _record(vector, bench.size(300, 20))
    scripts = _scripts(actions, counted, copies=50)
    poles = gym.make_vec(_POLE, COPIES, "vector_entry_point")
    pushes = np.random.default_rng(0).integers(2, size=actions.shape)
    single_pushes = pushes.ravel()[: sum(map(len, scripts))].tolist()
    jobs = (
        partial(_play_singly, single, scripts),
        partial(_play_singly, gym.make(_POLE), [single_pushes]),
        partial(_play_at_once, vector, actions),
        partial(_play_at_once, poles, pushes),
    )
    race(*jobs, rounds=1)
    one, pole, many, many_poles = race(*jobs, rounds=bench.size(15, 1))
    steps = len(single_pushes)
    yield result("A step of the environment", one / steps, _POLE, pole / steps)
    task = f"A step of {COPIES:,} copies at once"
    peer = f"{_POLE} in as many"
    yield result(task, many / len(actions), peer, many_poles / len(actions))


def corpus_steps(bench: Bench) -> Iterator[Row]:
    """The vector form of the corpus environment against the single one."""
    name = "relis/ExtractiveSummCorpus-v0"
    vector = gym.make_vec(name, CORPUS_COPIES, corpus=bench.clusters)
    single = gym.make(name, corpus=bench.clusters)
    actions, counted = _record(vector, bench.size(200, 20))
    scripts = _scripts(actions, counted, copies=20)
    jobs = partial(_play_at_once, vector, actions), partial(_play_singly, single, scripts)
    race(*jobs, rounds=1)  # the single form prepares a cluster when it first draws it
    many, one = race(*jobs, rounds=bench.size(5, 1))
    task = f"A step of the corpus environment in {CORPUS_COPIES} copies"
    yield result(task, many / counted.sum(), "one copy", one / sum(map(len, scripts)))


def _record(envs: Any, steps: int) -> tuple[Ints, Bools]:
    """Each copy's actions until nothing more fits, and which are steps rather than resets."""
    rng = np.random.default_rng(0)
    actions = np.zeros((steps, envs.num_envs), np.int64)
    counted = np.ones((steps + 1, envs.num_envs), bool)
    envs.reset(seed=0)
    for step in range(steps):
        masks = envs.action_masks()
        preference = masks * (1 + rng.random(masks.shape))
        preference[:, TERMINATE] = 0.5
        actions[step] = preference.argmax(axis=1)
        counted[step + 1] = ~envs.step(actions[step])[2]
    return actions, counted[:-1]


def _scripts(actions: Ints, counted: Bools, copies: int) -> list[list[int]]:
    return [actions[counted[:, copy], copy].tolist() for copy in range(copies)]


def _play_at_once(envs: Any, actions: Ints) -> None:
    envs.reset(seed=0)
    for batch in actions:
        envs.step(batch)


def _play_singly(env: Any, scripts: Sequence[Sequence[int]]) -> None:
    for seed, script in enumerate(scripts):  # the seed of the copy that it was recorded from
        env.reset(seed=seed)
        for action in script:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()


def replay_td(bench: Bench) -> Iterator[Row]:
    """The paper's agent against itself in plain Python."""
    task = Task.create(bench.clusters[0], "relis", words=100)
    agent = ReplayTDAgent(episodes=bench.size(3000, 100))
    drafts, rewards = agent.replays(task, np.random.default_rng(0))
    features = state_features(task.cluster, task.rules)
    plain = plain_replay.PlainFeatures(task.cluster, 100)

    def compiled() -> None:
        td_updates(features, np.zeros(features.size), drafts, rewards, 0.001, 1.0)

    compiled()
    in_python = partial(plain_replay.replay, plain, list(map(unpad, drafts)), rewards.tolist())
    ours, theirs = race(compiled, in_python, rounds=3)
    yield result(f"{len(drafts):,} episodes of replay-td", ours, "the same in plain Python", theirs)


def next_question(bench: Bench) -> Iterator[Row]:
    """A round of `tune` against a whole summary."""
    rounds = bench.size(10, 3)
    times = [
        race(partial(_round, Tuner(cluster)), partial(summarize, texts_of(cluster)), rounds=rounds)
        for cluster in bench.clusters[:10]
    ]
    ours, theirs = np.mean(times, axis=0)
    yield result("An answer and the next question", ours, "one summary of that cluster", theirs)


def long_round(bench: Bench) -> Iterator[Row]:
    """The same for a long summary of a large input."""
    sentences = bench.size(20_000, 300)
    words = bench.size(2000, 200)
    cluster = synthetic_cluster(sentences)
    tuner = Tuner(cluster, words=words)
    tuner.question()
    one_summary = partial(summarize, cluster, words=words)
    ours, theirs = race(partial(_round, tuner), one_summary, rounds=3)
    task = f"A tune round at {words:,} words on {sentences:,} sentences"
    yield result(task, ours, "one summary of the loaded cluster", theirs)


def _round(tuner: Tuner) -> None:
    if tuner.question():
        tuner.answer("a")
        tuner.question()


def _question_about(cluster: Cluster) -> str:
    """In the words of an early sentence, so that it has an answer, and an easy one."""
    words = next(s.text for s in cluster.sentences if len(s.text.split()) > 12).split()
    return f"What about {' '.join(words[:8])}?"


def _ask_each(clusters: list[Cluster], queries: list[str]) -> None:
    for cluster, query in zip(clusters, queries, strict=True):
        summarize(texts_of(cluster), query=query)


def against_sentence_transformers(bench: Bench) -> Iterator[Row]:
    """Questions against retrieving and reranking with the same models as published."""
    extras.require("neural", "the benchmark of questions")
    peer: dict = {"__name__": "peer"}
    exec(_PEER_SCRIPT, peer)
    clusters = bench.clusters[: bench.size(3, 1)]
    sentences = [[sentence.text for sentence in cluster.sentences] for cluster in clusters]
    asked = {
        "A question with an answer": list(map(_question_about, clusters)),
        "A question without one": [_OFF_TOPIC] * len(clusters),
    }
    with patch.dict(os.environ, _ONE_CORE):
        summarize(Cluster.example(), query="What will the wall cost?")
        for task, queries in asked.items():
            jobs: tuple[Job, Job] = (
                partial(_ask_each, clusters, queries),
                partial(list, map(peer["answer"], sentences, queries)),
            )
            ours, theirs = race(*jobs, rounds=1)
            yield result(task, ours / len(clusters), _PEER, theirs / len(clusters))

    query = _question_about(clusters[0])
    given = bench.scratch / "question.json"
    given.write_text(json.dumps([sentences[0], query]), "utf-8")
    folder = write_texts(texts_of(clusters[0]), bench.scratch / "in")
    ours, theirs = race(
        python("-m", "relis_gym", "summarize", folder, "--query", query, **_ONE_CORE),
        python("-c", _PEER_SCRIPT, given, HF_HUB_OFFLINE="1", **_ONE_CORE),
        rounds=1,
        clock=perf_counter,
    )
    yield result("A question with an answer, as a whole process", ours, _PEER, theirs)


def second_question(bench: Bench) -> Iterator[Row]:
    """The corpus is repeated up to the size, with a number that makes each sentence new."""
    size = bench.size(100_000, 100)
    originals = [sentence.text for cluster in bench.clusters for sentence in cluster.sentences]
    sentences = (f"{text} ({copy})" for copy in count() for text in originals)
    documents = [list(islice(sentences, 25)) for _ in range(size // 25)]
    queries = [*map(_question_about, (bench.clusters[0], bench.clusters[-1])), _OFF_TOPIC]
    variables = {"OMP_NUM_THREADS": "1", "RELIS_VECTORS": str(bench.scratch)}
    (first, second, third), peak = race_apart(_questions_on, documents, queries, **variables)
    peer = "the first, with reading them"
    yield result(f"A second question on {size:,} sentences", second, peer, first, peak)
    yield result("A third, which has no answer", third, peer, first)


def _questions_on(documents: list[list[str]], queries: list[str]) -> list[Job]:
    summarize(Cluster.example(), query="What will the wall cost?")
    cluster = cache(partial(Cluster.from_sentences, documents))
    return [partial(lambda query: summarize(cluster(), query=query), query) for query in queries]


BENCHMARKS = {
    "encoder": against_an_encoder,
    "peers": against_peers,
    "other-peers": against_other_peers,
    "stages": stages,
    "budget": long_budget,
    "process": whole_process,
    "jobs": two_jobs,
    "steps": steps,
    "corpus-steps": corpus_steps,
    "replay": replay_td,
    "question": next_question,
    "long-tune": long_round,
    "answer": against_sentence_transformers,
    "second-answer": second_question,
    "largest": largest_cluster,
}
SPEED = speed_experiment(BENCHMARKS, needs_data=True)
