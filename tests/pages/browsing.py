import re

MARKUP = "The flood wall said <img src=x onerror=alert(1)> and <b>{{ 7 * 7 }}</b> today."


def settled(page):
    page.wait_for_selector("#page:not([aria-busy])")


def press(page, name, nth=0):
    page.get_by_role("button", name=name, exact=True).nth(nth).click()
    settled(page)


def sentences(page, within="#best"):
    return page.locator(f"{within} .sentences p").all_inner_texts()


def slow_double_click(page, button, gap):
    """Two clicks at one place, far enough apart for the page to change between them."""
    button.wait_for()
    box = button.bounding_box()
    place = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.click(*place)
    page.wait_for_timeout(gap)
    page.mouse.click(*place)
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
        item.locator(".source").click()
        mark = page.locator("mark:target")
        assert mark.inner_text() == item.locator("p").inner_text()
        assert is_on_screen(mark)
        page.get_by_role("link", name="Back to the summary").click()
        assert is_on_screen(item)


def token_of(response):
    return re.search(r'name="token" value="(.*?)"', response.text)[1]


def address_of(process):
    return next(m[0] for line in process.stderr if (m := re.search(r"http://127\S+/", line)))
