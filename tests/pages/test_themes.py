import csv
from collections import Counter

from relis_gym import Cluster, brief
from relis_gym.pages import context
from tests.pages.browsing import (
    REVIEWS,
    check_access,
    download,
    press,
    settled,
    shown,
    title_of_downloads,
    visit,
)


def bars(page, kind):
    """The title and the count of each bar in a section."""
    section = page.locator(f".chart .{kind}")
    counts = map(int, section.locator(".count strong").all_inner_texts())
    return list(zip(section.locator("summary .title").all_inner_texts(), counts, strict=True))


def check_chart(page, themes):
    for side in ("against", "for"):
        assert bars(page, side) == [(g.title, len(g.documents)) for g in themes if g.stance == side]
        assert bars(page, side)
    widths = page.locator(".fill").evaluate_all("all => all.map(bar => bar.offsetWidth)")
    counts = list(map(int, page.locator(".count strong").all_inner_texts()))
    assert all(
        abs(w - max(widths) * n / max(counts)) <= 1 for w, n in zip(widths, counts, strict=True)
    )


def test_every_view_and_download_has_the_same_themes_and_every_row(
    site, page, tmp_path, models, monkeypatch
):
    monkeypatch.setattr(context, "_ROWS_AT_FIRST", 3)
    header, *lines = REVIEWS.read_text().splitlines()
    table = tmp_path / "reviews.csv"
    again = [line.replace("tent", "shelter") for line in lines]
    table.write_text("\n".join([header, *lines, *again, "Vale,3,n/a"]))
    cluster = Cluster.from_paths(table)
    themes = [group for group in brief(cluster) if group.kind == "theme"]
    rows = [cluster.documents[number] for number in themes[0].documents]

    def open_largest():
        theme = page.locator(".theme", has=page.get_by_text(themes[0].title, exact=True))
        theme.locator("summary").first.click()
        theme.locator(".all-rows").wait_for(state="detached")
        listed = [line.split("\t") for line in theme.locator("tbody tr").all_inner_texts()]
        cells = ([r.text, *dict(r.cells).values(), f"reviews.csv, row {r.row}"] for r in rows)
        assert sorted([cell.strip() for cell in line] for line in listed) == sorted(cells)
        theme.locator("tbody a").last.click()
        assert theme.locator("tr:target").count() == 1
        return theme

    check_chart(visit(page, site.start(table)), themes)
    press(page, "Themes")
    check_chart(page, themes)
    assert bars(page, "rest")[-1][1] == 1
    open_largest()
    check_access(page)
    with download(page, "CSV").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.reader(file))
    assert sum(any(themes[0].title in cell for cell in line[3:]) for line in written) == len(rows)

    page.select_option("#by", "model")
    settled(page)
    report = download(page, "Web page").read_bytes()
    (tmp_path / "report.html").write_bytes(report)
    by_model = Counter(dict(row.cells)["model"] for row in rows)
    for address in (site.address, (tmp_path / "report.html").as_uri()):
        page.goto(address)
        check_chart(page, themes)
        split = shown(open_largest(), ".split")
        assert all(f"model: {model} {count}" in split for model, count in by_model.items())
    check_access(page)


def test_themes_have_their_own_title_and_stars_rise(site, page, models):
    press(visit(page, site.start(REVIEWS)), "Themes")
    assert title_of_downloads(page) == ("themes.md", "# Themes", "Themes")
    page.select_option("#by", "stars")
    settled(page)
    stars = [f"stars: {number}" for number in (1, 2, 4, 5)]
    assert page.locator(".legend li").all_inner_texts() == stars
    assert page.locator(".group h2").all_inner_texts() == stars
    markdown = download(page, "Markdown").read_text("utf-8")
    assert " | ".join(stars) in markdown
    assert [line[3:11] for line in markdown.splitlines() if line.startswith("## ")] == stars
