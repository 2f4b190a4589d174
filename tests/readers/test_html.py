import textwrap

import pytest

from tests.helpers import STORY
from tests.readers.helpers import MILL, read, sentences, structure

A, B, C, D = MILL


@pytest.mark.parametrize("wrapper", ["article", "main", "div class='page has-sidebar'"])
def test_html_keeps_only_the_article(tmp_path, wrapper):
    page = f"""<title>No.</title><script>var no = 1;</script><nav>Home</nav><header>Site</header>
    <div class="cookie-banner"><p>We use cookies.</p></div><ul><li><a href="/">A link.</a></ul>
    <{wrapper}><h1>Heading</h1><p>{STORY[0].replace("é", "&eacute;")}<p hidden>Hidden.</p>
    <table><tr><td>A cell.</table><div>{STORY[1]}<br><br>{STORY[2].replace("dawn", "<b>da</b>wn")}
    </div></{wrapper.split()[0]}><footer>Imprint.</footer>"""
    assert sentences(tmp_path / "a.html", page) == STORY


def paragraphs(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def test_lists_among_the_paragraphs_of_a_bare_page_stay(tmp_path):
    items = ["Fees stay frozen until March", "The new crane opens in June"]
    nested = f"<ul><li>{items[0]}<ul><li>{items[1]}</li></ul></li></ul>"
    menu = "<ul><li><a href=/>Home</a></li></ul><ul class=tools><li>Print this page</li></ul>"
    page = f"<body><h1>Mills</h1>{paragraphs(A, B)}{nested}{paragraphs(C, D)}{menu}</body>"
    assert sentences(tmp_path / "a.html", page) == [A, B, *items, C, D]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("The sale is <del>not</del> <ins>now</ins> agreed.", "The sale is now agreed."),
        ("The sale is <span class=c7>not </span>agreed.", "The sale is agreed."),
        ("The sale is <b style='display:none'>not </b>agreed.", "The sale is agreed."),
        ("See <a href=x>it<span class=sr-only> (new tab)</span></a> today.", "See it today."),
        ("It took 10<sup>-3</sup> s per m<sup>2</sup>.", "It took 10⁻³ s per m²."),
        ("It shut<sup>4</sup> on the 2<sup>nd</sup>.<sup>[5]</sup>", "It shut on the 2nd."),
        ("It made 40<sup><a href=#n>1</a></sup> sacks.", "It made 40 sacks."),
        ("It is <math><msup><mn>2</mn><mn>8</mn></msup></math> wide.", "It is 2⁸ wide."),
        (
            "The <ruby>水車<rt>すいしゃ</rt></ruby> is a water&shy;wheel.",
            "The 水車 is a waterwheel.",
        ),
        ("Press <button>Stop</button> or <time>noon</time> comes.", "Press Stop or noon comes."),
    ],
)
def test_a_sentence_reads_as_it_is_shown(tmp_path, written, shown):
    style = "<style>.c7{text-decoration:line-through} @media print{.c8{display:none}}</style>"
    page = f"{style}<article><p class=c8>{A}</p>{paragraphs(B, written, C, D)}</article>"
    assert sentences(tmp_path / "a.html", page) == [A, B, shown, C, D]


@pytest.mark.parametrize(
    "page",
    [
        f"<div>{paragraphs(A, B)}</div><div id=comments>{paragraphs(*STORY, *STORY)}</div>",
        f"<article>{paragraphs(A, B)}</article><a href=/1><h3>More</h3>{paragraphs(C)}</a>",
        f"<main>{paragraphs(A)}<section id=share-price>{paragraphs(B)}</section></main>",
        f"<div class=comment>{A}</div><div class=comment>{B}</div>",
        f"<div id=app></div><noscript>{paragraphs(A, B)}</noscript>",
        f"<body style='display:none'>{paragraphs(A, B)}",
        f"<form><table><tr><td><a href=/>Home</a><td>{A}<br><br>{B}</table></form>",
        f"<p>{A}<figure><img src=a><figcaption>{C}</figcaption></figure><p>{B}<aside>{D}</aside>",
        f"<h1>List archive</h1><pre>{textwrap.fill(A, 30)}\n\n{B}</pre>",
        "<font size=2>" * 3000 + paragraphs(A, B),
        paragraphs(A, B) + "<div class=sidebar>" * 2000,
    ],
    ids=range(11),
)
def test_the_article_is_found(tmp_path, page):
    assert sentences(tmp_path / "a.html", page) == [A, B]


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("latin1", "cp1252", "It costs “5 €”."),
        ("latin1", "utf-8", "It costs “5 €”."),
        ("gb2312", "gbk", "朱晓镕来了。"),
        ("x-cp1251", "cp1251", "Мы ушли."),
        ("windows-1252", "utf-16", "It costs “5 €”."),
    ],
)
def test_labels_are_read_as_browsers_do(tmp_path, label, encoding, text):
    page = f"<style>{' ' * 3000}</style><meta charset={label}><p>{text}"
    assert sentences(tmp_path / "a.html", page.encode(encoding)) == [text]


def test_structure(tmp_path):
    page = f"""<title>Mills | Gazette</title><meta name=author content="Ann Vale"><article>
    <h1>Mills</h1><time datetime=2024-03-01T09:00></time><p>{A}<h2>Plans</h2><p>{B}
    <ul><li>{C}<li>{D}</ul></article>"""
    cluster = read(tmp_path / "a.html", page)
    (document,) = cluster.documents
    assert (document.title, document.author, document.date) == ("Mills", "Ann Vale", "2024-03-01")
    assert structure(cluster) == [("Mills", False), ("Plans", False)] + [("Plans", True)] * 2


@pytest.mark.parametrize("release", ["current", "first"])
def test_our_own_report_is_no_input(tmp_path, relis, release):
    (tmp_path / "a.txt").write_text(" ".join(MILL))
    report = f"<p class=note>Every sentence is verbatim and links to its place.\n</p><p>{A}"
    if release == "current":
        report = relis("summarize", tmp_path, "--format", "html").out
    (tmp_path / "summary.html").write_text(report, "utf-8")
    assert sentences(tmp_path, strict=True) == MILL


@pytest.mark.parametrize(
    ("head", "style", "is_seen"),
    [
        ("", "color:#fff", False),
        ("", "color: rgb(254, 254, 254)", False),
        ("", "opacity:0", False),
        ("", "font-size:1px", False),
        ("", "position:absolute;left:-9999px", False),
        ("<style>.x{color:white} th{background:navy}</style>", "", False),
        ("", "color:white;background:navy", True),
        ("", "opacity:0.8;margin-left:-1000px", True),
        ("<style>body > article{background:url(a.png)}</style>", "color:white", True),
        ("<link rel=stylesheet href=a.css>", "color:white", True),
    ],
)
def test_text_is_left_out_only_if_it_surely_cannot_be_seen(tmp_path, head, style, is_seen):
    page = f"{head}<article><p>{A}<p>{B} <span class=x style='{style}'>{C}</span></article>"
    assert sentences(tmp_path / "a.html", page) == [A, B, C][: 2 + is_seen]


def test_a_child_may_undo_what_hides_its_parent(tmp_path):
    page = f"""<article><div style='color:white;font-size:0'>{C}
    <p style='color:black;font-size:1em'>{A}
    </p></div><p><input type=checkbox> It is 5 <font face=Symbol>m</font>m wide.<p>{B}"""
    assert sentences(tmp_path / "a.html", page) == [A, "☐ It is 5 μm wide.", B]
