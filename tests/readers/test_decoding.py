import pytest

from relis_gym import Cluster
from relis_gym.readers.source import decode, decode_with_chardet
from tests.helpers import STORY
from tests.readers.helpers import MILL, sentences

A, B, C, D = MILL


TEXT = "\n".join(STORY)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_as_people_save_it(tmp_path, encoding, line_end):
    path = tmp_path / "NOTE.TXT"
    assert sentences(path, TEXT.replace("\n", line_end).encode(encoding)) == STORY
    assert Cluster.from_paths(path).documents[0].text == TEXT


def test_no_break_spaces_are_spaces(tmp_path):
    assert sentences(tmp_path / "a.txt", TEXT.replace(" ", "\xa0")) == STORY


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Stary młyn w dolinie zamknięto w poniedziałek po dziewięćdziesięciu latach."),
        ("cp1251", "Старая мельница закрылась в понедельник."),
        ("cp932", "工場は月曜日に閉鎖されました。"),
        ("cp1252", f"{A} {B} It had lost £9,000 a month."),
        ("utf-32", A),
    ],
)
def test_other_encodings(encoding, text):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", [A, TEXT, "磨坊", "é", "+AGE- ~{a~}" + A * 9000 + "é"], ids=len)
def test_the_short_cut_for_utf8_agrees_with_chardet(text):
    assert decode(text.encode()) == decode_with_chardet(text.encode())


def test_soft_hyphens_go(tmp_path):
    assert sentences(tmp_path / "a.txt", A.replace("ninety", "nine\xadty")) == [A]
