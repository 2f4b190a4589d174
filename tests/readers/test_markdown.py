import pytest

from tests.helpers import STORY
from tests.readers.helpers import MILL, read, sentences, structure

A, B, C, D = MILL


def test_markdown_keeps_only_prose(tmp_path):
    row = "Not: A cell.; tables: Another."
    linked = STORY[0].replace("café", "[**café**](x)")
    page = f"""---\ntitle: Not this.\n---\n# Nor this heading\n\n{linked}

```\nprint("Not code.")\n```\n\n| Not | tables |\n|---|---|\n| A cell. | Another. |

- {STORY[1]}[^1]

## References\n\nVale, A. Not a citation.\n\n## Later\n\n{STORY[2]}\n\n[^1]: Not a footnote.\n"""
    assert sentences(tmp_path / "a.MD", page) == [STORY[0], row, *STORY[1:]]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("The sale is ~~not~~ agreed ~~yet~~.", "The sale is agreed."),
        ("It holds 10<sup>4</sup> sacks.<!-- check -->", "It holds 10⁴ sacks."),
        ("Never put a <textarea> or <name> there.", "Never put a <textarea> or <name> there."),
        ("Match it with `[^a]` instead.", "Match it with [^a] instead."),
        ("It shut[^a].\n\n[^a]: A note\n    of two lines.", "It shut."),
        ("> [!NOTE]\n> It shut.", "It shut."),
    ],
)
def test_a_sentence_reads_as_it_is_shown(tmp_path, written, shown):
    assert sentences(tmp_path / "a.md", f"{written}\n\n{A}") == [shown, A]


def test_structure(tmp_path):
    page = "---\nauthor: Ann Vale\ndate: 2024-03-01\n---\n"
    page += f"# Mills\n{A}\n## Sources\n{B}\n- Sources\n\n{C}"
    cluster = read(tmp_path / "a.md", page)
    (document,) = cluster.documents
    assert (document.title, document.author, document.date) == ("Mills", "Ann Vale", "2024-03-01")
    assert structure(cluster) == [
        ("Mills", False),
        ("Sources", False),
        ("Sources", True),
        ("Sources", False),
    ]


def test_text_after_a_deep_list(tmp_path):
    nested = "".join(f"{'  ' * level}- Level {level}\n" for level in range(30))
    assert sentences(tmp_path / "a.md", f"{nested}\n{A}")[-2:] == ["Level 29", A]


def test_indented_prose_is_read_and_indented_code_is_not(tmp_path):
    page = f"{A}\n\n    {B}\n        {C}\n\n{D}\n\n    total = count(sacks)\n"
    assert sentences(tmp_path / "a.md", page) == [A, B, C, D]


def test_prose_that_is_fenced_as_code_is_reported(tmp_path, caplog):
    assert sentences(tmp_path / "a.md", f"{A}\n\n```\n{B}\n{C}\n```") == [A]
    assert "left out 67% of the prose" in caplog.text


def test_a_title_in_the_front_matter_outranks_the_first_section(tmp_path):
    page = f"---\ntitle: Mills\n---\n# Summary\n\n{A}\n\n# Findings\n\n{B}"
    assert read(tmp_path / "a.md", page).documents[0].title == "Mills"


@pytest.mark.parametrize(
    "box",
    [
        "!!! warning\n\n    {}",
        '??? note "A title"\n    {}',
        '=== "Linux"\n\n    {}',
        ":::tip Title\n{}\n:::",
        "```{{note}}\n:class: wide\n{}\n```",
        "```ad-note\ntitle: Mind\n{}\n```",
        "> [!tip]- A title\n> {}",
        "> [!NOTE] {}",
        '{{% hint style="info" %}}\n{}\n{{% endhint %}}',
        "%%\nNot this.\n%%\n\n{} ^block-1",
    ],
)
def test_a_boxs_text_is_read_without_its_title(tmp_path, box):
    assert sentences(tmp_path / "a.md", f"{A}\n\n{box.format(B)}\n\n{C}") == [A, B, C]


@pytest.mark.parametrize(
    "written",
    [
        "[[Oakham]]",
        "[[places/2024 notes|Oakham]]",
        "[[places/Oakham#History]]",
        "Oakham ![[mill.png]]",
        "==Oakham==",
        "Oakham %%check this%%",
        "Oakham^[A town.]",
    ],
)
def test_the_marks_of_wikis_go(tmp_path, written):
    assert sentences(tmp_path / "a.md", A.replace("Oakham", written)) == [A]


@pytest.mark.parametrize("front", ["title: Mills\n...", "# a comment\ntitle: Mills\n---"])
def test_front_matter_ends_at_its_first_closing_line(tmp_path, front):
    cluster = read(tmp_path / "a.md", f"---\n{front}\n\n{A}\n\n---\n\n{B}")
    assert (cluster.documents[0].title, [s.text for s in cluster.sentences]) == ("Mills", [A, B])


@pytest.mark.parametrize(("name", "bold"), [("a.md", "**"), ("a.txt", "")])
def test_wrapped_chinese_gains_no_spaces(tmp_path, name, bold):
    lines = ["河边的老磨坊在工作九十年之后于周一关", "门，十一家农场将把燕麦送到新的", "工厂去。"]
    written = f"{lines[0]}\n{lines[1]}\n{bold}工厂{bold}去。"
    assert sentences(tmp_path / name, written) == ["".join(lines)]


def test_a_task_keeps_its_box(tmp_path):
    assert sentences(tmp_path / "a.md", f"- [ ] {A}\n- [x] {B}") == [f"☐ {A}", f"☒ {B}"]


def test_a_tables_rows_are_read_with_their_headers(tmp_path):
    table = "| Mill | Staff |\n|---|---|\n| Oakham | 12 |\n| Brindle | 40 |"
    rows = ["Mill: Oakham; Staff: 12.", "Mill: Brindle; Staff: 40."]
    assert sentences(tmp_path / "a.md", f"{A}\n\n{table}") == [A, *rows]


@pytest.mark.parametrize("formula", ["3*4*5", "w*h and 2*(w + h)", "x**2 + y**2"])
def test_times_signs_are_no_emphasis(tmp_path, formula):
    text = f"The *whole* bin holds **about** {formula} sacks."
    assert sentences(tmp_path / "a.md", text) == [f"The whole bin holds about {formula} sacks."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**Opening Hours** We shut at six.", ["Opening Hours", "We shut at six."]),
        (
            "**Dogs** Owners keep a lead.\n\n**Bikes** Riders get off.",
            ["Dogs", "Owners keep a lead.", "Bikes", "Riders get off."],
        ),
        ("**Mayor** Vale shut the mill.", ["Mayor Vale shut the mill."]),
        ("**Today** I shut the mill.", ["Today I shut the mill."]),
        ("**Ann:** We shut at six.", ["Ann: We shut at six."]),
    ],
)
def test_a_bold_heading_is_no_part_of_its_sentence(tmp_path, text, expected):
    assert sentences(tmp_path / "a.md", text) == expected
