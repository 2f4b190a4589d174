import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy import stats

from relis_gym.experiments.harness.tables import Table, interval, paired_p


def test_intervals_and_tests_equal_scipy():
    a, b = np.random.default_rng(0).normal(size=(2, 12, 3))
    first, second = (
        [{"cluster": c, "x": x} for (c, _), x in np.ndenumerate(side)] for side in (a, b)
    )
    low, high = stats.ttest_1samp(a.mean(axis=1), 0).confidence_interval()
    assert interval(first, "x") == pytest.approx(((low + high) / 2, (high - low) / 2))
    assert paired_p(first, second, "x") == pytest.approx(
        stats.ttest_rel(a.mean(axis=1), b.mean(axis=1)).pvalue
    )


@pytest.mark.parametrize(
    "name", ["a|b", "<img src=x>", "**x** _y_ `z`", "[a](b)", "&amp; ~~x~~", "end\\", "my_reward"]
)
def test_names_stay_text_in_titles_cells_and_notes(name):
    markdown = Table(name, ["Method"], [[name]], f"Against {name}").markdown()
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    texts = [
        "".join(child.content for child in token.children if child.type == "text")
        for token in tokens
        if token.type == "inline"
    ]
    assert texts == [name, "Method", name, f"Against {name}"]


def test_a_name_cannot_start_a_line_or_a_formula():
    table = Table("a\n# b", ["a"], [["=1+1"], ["-0.5"], ["my_reward"]])
    assert table.markdown().startswith("**a # b**\n")
    assert "| my_reward |" in table.markdown()
    assert table.csv().splitlines() == ["a", "'=1+1", "-0.5", "my_reward"]


def test_titles_state_n_and_the_limit(experiment):
    experiment("table3", "--row", "Lead")
    assert "fold 1 (n = 2)**" in experiment.out
    experiment("table1", "--limit", 1)
    assert "(n = 1, --limit 1)**" in experiment.out
