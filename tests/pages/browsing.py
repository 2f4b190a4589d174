import re

from tests.helpers import FLOOD

REVIEWS = FLOOD.with_name("fictional-reviews.csv")
ROOT = "/a-secret/"
MARKUP = "The flood wall said <img src=x onerror=alert(1)> and <b>{{ 7 * 7 }}</b> today."

_TOO_SMALL = """controls => controls
    .map(control => control.type === "checkbox" ? control.labels[0] : control)
    .filter(control => control.checkVisibility())
    .filter(control => Math.min(control.offsetWidth, control.offsetHeight) < 44)
    .map(control => control.outerHTML)"""


def settled(page):
    page.wait_for_selector("#page:not([aria-busy])")


def press(page, name, nth=0):
    page.get_by_role("button", name=name, exact=True).nth(nth).click()
    settled(page)


def visit(page, address):
    page.goto(address)
    settled(page)
    return page


def ask(page, **fields):
    for name, value in fields.items():
        page.fill(f"#{name}", str(value))
    page.keyboard.press("Enter")
    settled(page)


def tick(page, *names):
    page.click("#files-summary")
    for name in names:
        page.get_by_role("checkbox", name=name).click()
    settled(page)
    page.keyboard.press("Escape")


def download(page, label):
    page.click("#download")
    with page.expect_download() as started:
        page.locator(".menu").get_by_role("link", name=label).click()
    return started.value.path()


def downloads(page):
    return [download(page, name).read_text("utf-8") for name in ("Web page", "Markdown", "CSV")]


def title_of_downloads(page):
    """The Markdown's file name and first line, and the title of the web page."""
    page.click("#download")
    with page.expect_download() as started:
        page.click("#as-md")
    heading = started.value.path().read_text("utf-8").splitlines()[0]
    title = re.search("<title>(.*)</title>", download(page, "Web page").read_text("utf-8"))[1]
    return started.value.suggested_filename, heading, title


def sentences(page, within="#best"):
    return page.locator(f"{within} .quote").all_text_contents()


def shown(page, selector="main"):
    return " ".join(page.locator(selector).inner_text().split())


def write(folder, **texts):
    """Fictional files, named `stem_suffix`."""
    folder.mkdir(exist_ok=True)
    for name, text in texts.items():
        (folder / ".".join(name.rsplit("_", 1))).write_text(text, "utf-8")
    return folder


def double_click(page, button, gap, apart=0):
    """Two clicks, with time enough for the page to change between them."""
    box = button.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(x, y)
    page.wait_for_timeout(gap)
    page.mouse.click(x + apart, y)
    settled(page)


def is_on_screen(locator):
    box, screen = locator.bounding_box(), locator.page.viewport_size
    return box["y"] >= 0 and box["y"] + box["height"] <= screen["height"]


def check_sources(page, item):
    """Markup stays text, and at both widths `item` leads to its source and back."""
    assert MARKUP in page.locator("aside").inner_text()
    assert page.locator("img, b, i").count() == 0
    for width in (360, 1366):
        page.set_viewport_size({"width": width, "height": 657})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        item.locator(".source").first.click()
        mark = page.locator("mark:target")
        assert mark.inner_text() == item.locator(".quote").inner_text()
        assert is_on_screen(mark)
        page.get_by_role("link", name="Back to the summary").click()
        assert is_on_screen(item)


def check_access(page):
    """On a phone nothing is too wide or too small to touch, and axe-core finds no fault."""
    from axe_playwright_python.sync_playwright import Axe

    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.eval_on_selector_all("a, button, summary, select, input", _TOO_SMALL) == []
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()
    page.set_viewport_size(size)


def address_of(process):
    return next(m[0] for line in process.stderr if (m := re.search(r"http://127\S+/", line)))
