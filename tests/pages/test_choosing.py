"""Keeping and removing sentences, marking files as read, and files that change."""

import pytest

from relis_gym import Cluster, summarize
from tests.pages.browsing import (
    ROOT,
    ask,
    check_sources,
    double_click,
    download,
    press,
    sentences,
    settled,
    shown,
    tick,
    visit,
    write,
)

SAFE = "The inspector found that the footbridge is safe for school parties."
UNSAFE = SAFE.replace("is safe", "is not safe")
FERRY = "The ferry company will run four extra crossings on market days."
QUAY = "The harbour board has approved a longer quay for fishing boats."


def test_keeping_and_removing(documents, site, page):
    visit(page, site.start(documents))
    before = sentences(page)
    assert " ".join(before) == summarize(Cluster.from_paths(documents)).text
    check_sources(page, page.locator("#best .sentences > li").last)

    double_click(page, page.get_by_role("button", name="Remove").first, gap=300)
    assert before[0] not in sentences(page)
    assert page.locator(".fresh").count() >= 1
    page.get_by_text("Removed sentences (1)").click()
    press(page, "Put back")
    assert sentences(page) == before

    press(page, "Keep")
    ask(page, words=len(before[0].split()))
    assert sentences(page) == before[:1]
    ask(page, words=3)
    assert "over the budget of 3" in page.get_by_role("alert").inner_text()
    assert sentences(page) == before[:1]


@pytest.mark.parametrize(("button", "verb"), [("Keep", "kept"), ("Remove", "removed")])
def test_a_choice_lapses_when_its_sentence_is_edited(site, page, save, tmp_path, button, verb):
    folder = write(tmp_path / "notes", bridge_txt=SAFE, ferry_txt=FERRY)
    visit(page, site.start(folder, save=save))
    page.locator(".sentences > li", has_text=SAFE).get_by_role("button", name=button).click()
    settled(page)
    site.stop()
    write(folder, bridge_txt=UNSAFE)
    for _ in range(2):  # the second time, the edited file is the one that was saved
        visit(page, site.start(folder, save=save))
        assert UNSAFE in sentences(page)
        assert page.locator(".kept").count() == 0
        assert f"that you {verb} is no longer in the files" in shown(page, ".lapsed")
    press(page, "Forget it")
    assert SAFE not in save.read_text()


def test_ticks_from_two_tabs_add_up_until_nothing_is_new(example, site, page):
    names = [document.source for document in example.documents]
    visit(page, site.start())
    second = visit(page.context.new_page(), site.address)
    tick(page, *names[:2])
    unread = Cluster.from_documents(example.documents[2:])
    assert " ".join(sentences(page)) == summarize(unread, known=example.documents[:2]).text
    tick(second, names[2])
    assert "3 of 5 files" in shown(second, "#files-summary")
    tick(second, *names[3:])
    assert shown(second, "h1") == "Nothing is new"
    assert second.locator(".files :checked").count() == 5
    press(second, "Show everything")
    assert " ".join(sentences(second)) == summarize(example).text
    assert second.locator(".files :checked").count() == 5
    press(second, "Show only what is unread")
    assert shown(second, "h1") == "Nothing is new"


def test_identical_files_are_ticked_and_unticked_together(site, page, tmp_path):
    visit(page, site.start(write(tmp_path / "notes", a_txt=SAFE, copy_txt=SAFE, ferry_txt=FERRY)))
    tick(page, "copy.txt")
    assert (sentences(page), page.locator(".files :checked").count()) == ([FERRY], 2)
    tick(page, "copy.txt")
    assert (SAFE in sentences(page), page.locator(".files :checked").count()) == (True, 0)


def test_a_long_list_of_files_is_searched_and_ticked_at_once(site, page, tmp_path):
    texts = {f"log{n}_txt": f"Lock number {n} was drained for repairs." for n in range(12)}
    visit(page, site.start(write(tmp_path / "notes", ferry_txt=FERRY, **texts)))
    page.click("#files-summary")
    page.fill("#filter", "LOG")
    page.get_by_role("checkbox", name="Select all").click()
    settled(page)
    assert (sentences(page), shown(page, "#files-summary")) == (
        [FERRY],
        "Already read: 12 of 13 files",
    )
    page.get_by_role("checkbox", name="Select all").click()
    settled(page)
    assert "0 of 13 files" in shown(page, "#files-summary")


def test_new_and_changed_files_are_offered_without_a_restart(site, page, tmp_path):
    folder = write(tmp_path / "notes", log_txt=SAFE, mill_txt="The old mill was sold to a baker.")
    visit(page, site.start(folder, save=folder / "work.json"))
    page.fill("#query", "half a ques")
    write(folder, log_txt=f"{SAFE} {QUAY}", ferry_txt=FERRY)
    page.get_by_text("2 files are new or have changed: ferry.txt, log.txt").wait_for()
    assert page.input_value("#query") == "half a ques"
    press(page, "Show what is new")
    assert sorted(sentences(page)) == [FERRY, QUAY]
    visit(page, site.start(folder, save=folder / "work.json"))
    assert sorted(sentences(page)) == [FERRY, QUAY]
    assert page.locator("#news, .skipped").count() == 0

    folder.rename(tmp_path / "away")
    page.reload()
    assert "The files are shown as they were" in shown(page)


def test_every_tab_shows_a_new_file_until_it_is_ticked(site, page, tmp_path):
    folder = write(tmp_path / "notes", log_txt=SAFE)
    tick(visit(page, site.start(folder)), "log.txt")
    second = visit(page.context.new_page(), site.address)
    assert shown(page, "h1") == shown(second, "h1") == "Nothing is new"
    write(folder, ferry_txt=FERRY)
    for tab in (page, second):
        tab.get_by_text("1 file is new or has changed: ferry.txt").wait_for()
        assert sentences(tab) == [FERRY]
    press(page, "Show everything")
    assert sorted(sentences(page)) == [FERRY, SAFE]
    tick(page, "ferry.txt")
    assert (shown(page, "h1"), page.locator("#news").count()) == ("Nothing is new", 0)


def test_files_of_one_name_each_keep_their_history(site, page, save, tmp_path):
    folder = write(tmp_path / "year")
    write(folder / "jan", notes_txt=SAFE)
    tick(visit(page, site.start(folder, save=save)), "notes.txt")
    write(folder / "jan", notes_txt=f"{SAFE} {QUAY}")
    write(folder / "feb", notes_txt=FERRY)
    tick(visit(page, site.address), "feb/notes.txt")
    assert sentences(page) == [QUAY]
    moved = folder.rename(tmp_path / "moved")
    tick(visit(page, site.start(moved, save=save)), "feb/notes.txt")
    assert sorted(sentences(page)) == [FERRY, QUAY]


def test_choices_about_one_table_outlive_a_new_row(site, page, save, tmp_path):
    table = write(tmp_path / "survey", rows_csv=f"id,comment\n1,{SAFE}\n") / "rows.csv"
    visit(page, site.start(table, save=save))
    assert "11 words, chosen from 1 row." in shown(page)
    assert shown(page, "#files-summary").endswith("0 of 1 file")
    press(page, "Keep")
    site.stop()
    table.write_text(f"{table.read_text()}2,{FERRY}\n")
    visit(page, site.start(table, save=save))
    assert sentences(page, ".kept") == [SAFE]
    assert "1 file is new or has changed" in shown(page, "#news")


def test_a_download_is_what_its_own_tab_shows(site, page, tmp_path):
    rows = f"id,comment\n1,{SAFE}\n2,{FERRY}\n3,{QUAY}\n"
    visit(page, site.start(write(tmp_path / "survey", rows_csv=rows)))
    quoted, cited = sentences(page), page.locator(".about > .source").all_inner_texts()
    assert "rows.csv, row 2" in cited
    second = visit(page.context.new_page(), site.address)
    press(second, "Remove")
    ask(second, words=12)
    for label in ("Markdown", "Web page"):
        text = download(page, label).read_text("utf-8")
        assert all(part in text for part in quoted + cited)
        assert ROOT not in text
    press(page, "Copy")
    assert page.evaluate("navigator.clipboard.readText()") == " ".join(quoted)
    press(page, "Keep", nth=-1)
    assert page.input_value("#words") == "100"


def test_a_briefing_is_edited_and_passed_on(site, page):
    visit(page, site.start())
    press(page, "Briefing")
    page.select_option("#by", "document")
    settled(page)
    ask(page, words=40)
    assert page.locator(".group").count() == 5
    removed = sentences(page, ".group")[-1]
    press(page, "Remove", nth=-1)
    quoted = [text for text in sentences(page, ".group") if '"' not in text]
    assert removed not in quoted
    press(page, "Copy")
    results = [page.evaluate("navigator.clipboard.readText()")]
    results += [download(page, label).read_text("utf-8") for label in ("Markdown", "Web page")]
    assert all(text[:25] in result for text in quoted for result in results)


def test_the_forms_work_without_scripts(site, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = visit(context.new_page(), site.start())
        removed = sentences(page)[0]
        page.get_by_role("button", name="Remove").first.click()
        page.get_by_text("Removed sentences (1)").wait_for()
        assert removed not in sentences(page)
        page.click("#files-summary")
        page.get_by_role("checkbox", name="fictional-5").click()
        page.get_by_role("button", name="Apply").click()
        page.get_by_text("Already read: 1 of 5 files").wait_for()
