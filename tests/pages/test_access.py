"""Every view works by keyboard, passes axe-core, and fits a phone."""

import shutil

from tests.helpers import FLOOD
from tests.pages.browsing import check_access, press, sentences, settled, shown, tick, visit, write


def reach(page, name):
    """Press Tab until the control of this name has the focus."""
    named = "() => (document.activeElement.labels?.[0] ?? document.activeElement).innerText.trim()"
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate(named).startswith(name) and page.locator(":focus-visible").count():
            return
    raise AssertionError(f"{name} cannot be reached")


def use(page, name, key="Enter"):
    reach(page, name)
    page.keyboard.press(key)
    settled(page)


def test_the_keyboard_alone_is_enough(site, page):
    visit(page, site.start(reward="concepts-v2"))
    page.keyboard.type("/the new wall\n")
    settled(page)
    assert site.workspace.choices.query == "the new wall"
    first = sentences(page)[0]
    use(page, "fictional-")
    assert shown(page, ":focus") == first
    use(page, "Back")
    use(page, "Keep")
    assert shown(page, ":focus") == "Kept"
    use(page, "Remove")
    assert first not in sentences(page)
    use(page, "Already read")
    use(page, "fictional-3", "Space")
    page.keyboard.press("Escape")
    assert shown(page, ":focus") == "Already read: 1 of 5 files"
    use(page, "Compare")
    use(page, "Choose B")
    assert site.answers == ["b"]
    use(page, "Download")
    with page.expect_download():
        use(page, "Markdown")


def test_the_views_of_prose(site, page, tmp_path):
    folder = shutil.copytree(FLOOD, tmp_path / ("a-folder-with-a-very-long-name-" * 3))
    write(folder, broken_pdf="no PDF")
    press(visit(page, site.start(folder)), "Keep")
    write(folder, **{f"{'AVeryLongName' * 8}_txt": "The inquiry into the wall opened on Monday."})
    page.reload()
    tick(page, "fictional-1")
    page.click("#files-summary")
    check_access(page)
    page.keyboard.press("Escape")
    page.emulate_media(color_scheme="dark")
    for name in ("Briefing", "Compare"):
        press(page, name)
        check_access(page)
    press(page, "Choose B")
    press(page, "Finish")
    check_access(page)
