from tests.pages.browsing import ask, press, sentences, shown, visit


def test_without_its_only_answer_a_question_is_not_found(site, page, models):
    ask(visit(page, site.start()), query="How many people were treated for injuries?")
    answer = sentences(page)[0]
    assert "eleven people" in answer
    press(page, "Remove")
    assert (shown(page, "h1"), sentences(page)) == ("Not found", [])
    assert answer not in sentences(page, "#closest")
    page.get_by_text("Removed sentences (1)").click()
    press(page, "Put back")
    assert sentences(page)[0] == answer
