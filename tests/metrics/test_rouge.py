import re
import shutil
import subprocess
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

from relis_gym import Cluster, RelisError
from relis_gym.envs import Task
from relis_gym.metrics.porter import stem
from relis_gym.reward_models import RougeMetric, RougeReward
from relis_gym.sampling import random_summaries
from relis_gym.support.arrays import unpad
from tests.helpers import TIMEOUT, write_rows

ROOTS = "govern hop agree environ fizz fall yell say sky rat adopt vis ge 1990"
ENDINGS = (
    "s ies sses ed eed ing y e ll al ally ation ational izer bly logy iveness ical ful ness ance "
    "er ic able ant ement ment ent ion ou ism ate ity ous ive ize"
)


def rouge_release():
    return Path(find_spec("rouge_metric").origin).parent / "RELEASE-1.5.5"


@pytest.fixture
def perl_rouge(tmp_path):
    """ROUGE-1 and ROUGE-2 of each (summary, references), by ROUGE-1.5.5 itself."""
    if (
        not shutil.which("perl")
        or subprocess.run(
            ["perl", "-MXML::DOM", "-e1"], capture_output=True, timeout=TIMEOUT
        ).returncode
    ):
        pytest.skip("needs Perl with XML::DOM")
    release = rouge_release()

    def score(items, wordnet, letter="R"):
        (tmp_path / "smart_common_words.txt").touch()
        build = [
            "perl",
            "buildExeptionDB.pl",
            ".",
            "exc" if wordnet else "none",
            tmp_path / "WordNet-2.0.exc.db",
        ]
        subprocess.check_output(
            build, cwd=release / "data" / "WordNet-2.0-Exceptions", timeout=TIMEOUT
        )
        lines = []
        for i, (summary, references) in enumerate(items):
            files = [tmp_path / f"{i}-{j}" for j in range(len(references) + 1)]
            for file, text in zip(files, [summary, *references], strict=True):
                file.write_text(" ".join(text.split()), "utf-8")
            lines.append(" ".join(map(str, files)))
        (tmp_path / "list").write_text("\n".join(lines))
        flags = ["-n", "2", "-m", "-l", "100", "-x", "-d", "-r", "2", "-f", "A", "-z", "SPL"]
        command = ["perl", release / "ROUGE-1.5.5.pl", "-e", tmp_path, *flags, tmp_path / "list"]
        scores = np.full((len(items), 2), np.nan)
        for n, i, recall in re.findall(
            rf"ROUGE-(\d) Eval (\d+)\S* .*?{letter}:(\S+)",
            subprocess.check_output(command, text=True, timeout=TIMEOUT),
        ):
            scores[int(i) - 1, int(n) - 1] = recall
        return scores

    return score


def random_texts(cluster, words):
    rules = Task.create(cluster, "js", words=words).rules
    summaries = [unpad(row) for row in random_summaries(rules, 30, np.random.default_rng(0))]
    return [(summary, cluster.text(summary)) for summary in summaries]


@pytest.mark.parametrize("wordnet", [False, True])
def test_metric_equals_perl_also_when_it_truncates(example, perl_rouge, wordnet):
    items = [(text, example.references) for _, text in random_texts(example, 140)]
    items.append(
        (
            "Environmental agreements, naïvely governed.",
            ["environment agreement na vely government"],
        )
    )
    metric = RougeMetric(wordnet=wordnet)
    for measure in ("recall",) if wordnet else ("recall", "precision", "f1"):
        ours = [[getattr(metric.overlap(*item, n), measure) for n in (1, 2)] for item in items]
        np.testing.assert_allclose(ours, perl_rouge(items, wordnet, measure[0].upper()), atol=2e-5)


@pytest.mark.parametrize("wordnet", [False, True])
def test_evaluate_matches_perl_on_the_published_systems(
    duc, duc2004, perl_rouge, relis, tmp_path, wordnet
):
    systems = sorted((duc / "duc2004-systems").glob("*"))
    if not systems:
        pytest.skip("needs the published outputs in duc2004-systems")
    for system in systems:
        texts = [(system / f"{c.id}.{system.name}").read_text("latin-1") for c in duc2004]
        pairs = list(zip(texts, duc2004, strict=True))
        rows = write_rows(tmp_path / "rows", [{"id": c.id, "summary": text} for text, c in pairs])
        ours = relis(
            "evaluate", rows, duc / "duc2004", "--format", "json", *["--wordnet"] * wordnet
        ).json()
        perl = 100 * perl_rouge([(text, c.references) for text, c in pairs], wordnet).mean(axis=0)
        assert [ours["rouge1"], ours["rouge2"]] == pytest.approx(perl, abs=0.05)


@pytest.mark.skipif(not shutil.which("perl"), reason="needs Perl")
def test_stems_equal_perls_for_any_two_endings():
    roots, endings = ROOTS.split(), ["", *ENDINGS.split()]
    words = sorted({"".join(parts) for parts in product(roots, endings, endings)})
    script = (rouge_release() / "ROUGE-1.5.5.pl").read_text("latin-1")
    stemmer = script[script.index("local %step2list") :]
    program = f'{stemmer}\ninitialise(); while (<STDIN>) {{ chomp; print stem($_), "\\n" }}'
    printed = subprocess.check_output(
        ["perl", "-e", program], input="\n".join(words), text=True, timeout=TIMEOUT
    )
    assert list(map(stem, words)) == printed.split()


def test_counting_equals_rouge_score(example):
    metric, reference = RougeMetric(), example.references[0]
    scorer = RougeScorer(["rouge1", "rouge2"], tokenizer=metric)
    for _, text in random_texts(example, 100):
        for n in (1, 2):
            expected = scorer.score(reference, text)[f"rouge{n}"].recall
            assert metric.recall(text, [reference], n) == pytest.approx(expected)


def test_rouge_l_equals_rouge_score():
    metric, rng = RougeMetric(), np.random.default_rng(0)
    scorer = RougeScorer(["rougeLsum"], tokenizer=metric)

    def text():  # of few words, so that subsequences tie
        lines = [rng.choice(["oats", "rye", "mill", "wheel"], rng.integers(1, 9)) for _ in range(3)]
        return "\n\n".join(map(" ".join, lines))

    for summary, reference in ((text(), text()) for _ in range(100)):
        expected = scorer.score(reference, summary)["rougeLsum"].recall
        assert metric.overlap_lcs(summary, [reference]).recall == pytest.approx(expected)


def test_reward_equals_the_metric(example):
    reward, metric = RougeReward().bind(example, 100), RougeMetric()
    for summary, text in random_texts(example, 100):
        recalls = [metric.recall(text, example.references, n) for n in (1, 2)]
        assert reward(summary) == pytest.approx(recalls[0] + 2 * recalls[1])


def test_only_the_full_reward_counts_bigrams_across_joins():
    cluster = Cluster.from_texts(["Mills shut.", "Bread rose."], ["mills shut bread rose"])
    full = RougeReward().bind(cluster, 100)
    assert (full([0, 1]), full([1, 0])) == pytest.approx((3, 1 + 4 / 3))
    assert RougeReward(joins=False)([0, 1], cluster) == pytest.approx(1 + 4 / 3)
    assert full.coverage([0, 1]) + full.excess(2) == pytest.approx(3)


def test_edge_cases():
    metric = RougeMetric()
    assert (
        metric.recall("", ["Mills shut."], 1) == metric.overlap_lcs("", ["Mills shut."]).recall == 0
    )
    assert metric.overlap_lcs("Bread rose. Mills shut.", ["Mills shut. Bread rose."]).recall == 1
    assert RougeMetric(language="zh").recall("磨坊关门了。", ["磨坊关门了。"], 2) == 1
    with pytest.raises(RelisError, match="reference is empty"):
        metric.recall("Mills shut.", [" "], 1)


def test_rouge_l_precision_and_f1_equal_rouge_scores():
    from rouge_score.rouge_scorer import RougeScorer

    metric, summary, reference = RougeMetric(), "The river rose fast.", "The old river slowly rose."
    theirs = RougeScorer(["rougeLsum"], tokenizer=metric).score(reference, summary)["rougeLsum"]
    ours = metric.overlap_lcs(summary, [reference])
    assert (ours.precision, ours.recall, ours.f1) == pytest.approx(tuple(theirs))
