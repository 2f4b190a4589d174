from tests.readers.helpers import MILL, read, sentences, structure

A, B, C, D = MILL


def test_markup_goes_and_its_words_stay(tmp_path):
    text = (
        "See the `new map <https://example.org>`_, *one* ``key`` and the wiki_ [#]_.\n"
        "Call :func:`~grind` as in :ref:`the guide <guide>` at |mill|.\n\n"
        ".. _wiki: https://example.org\n.. [#] A footnote.\n.. |mill| replace:: Oakham\n"
    )
    assert sentences(tmp_path / "a.rst", text) == [
        "See the new map, one key and the wiki.",
        "Call grind as in the guide at Oakham.",
    ]


def test_boxes_are_read_and_code_is_not(tmp_path):
    (tmp_path / "other.txt").write_text("This file is not read.")
    text = (
        f"Mill\n====\n\n.. note:: {A}\n\nPlans\n-----\n\n- {B}\n\n"
        f".. versionadded:: 2.0\n   {C}\n\n.. seealso:: {D}\n\n"
        ".. code-block:: text\n   :emphasize-lines: 1\n\n   This is only some code.\n\n"
        f".. A comment.\n\n.. include:: {tmp_path / 'other.txt'}\n"
    )
    cluster = read(tmp_path / "a.rst", text)
    assert [sentence.text for sentence in cluster.sentences] == MILL
    assert structure(cluster)[:2] == [("Mill", False), ("Plans", True)]
    assert cluster.documents[0].title == "Mill"
