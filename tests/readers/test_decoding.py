import pytest

from relis_gym import Cluster, RelisError
from relis_gym.readers.source import decode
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
        ("cp1252", "The farmers don’t like the new plant in Brindle."),
        ("cp1252", f"{A} {B} They took ½ of them, or 5 µg."),
        ("cp866", "Старая мельница закрылась в понедельник."),
        ("iso2022-jp", f"{A * 20} 工場は月曜日に閉鎖されました。"),
        ("utf-32", A),
    ],
)
def test_other_encodings(encoding, text):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", [A, TEXT, "磨坊", "é", "+AGE- ~{a~}" + A * 9000 + "é"], ids=len)
def test_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["mac-roman", "cp437", "cp850", "cp1252"])
def test_excels_csv_for_macintosh_and_ms_dos(tmp_path, encoding):
    rows = ["Le café était très bon, mais la crème brûlée était froide.", "Die Tür ist schön."]
    line_end = "\r" if encoding == "mac-roman" else "\r\n"
    table = line_end.join(["id,text", *(f'{n},"{row}"' for n, row in enumerate(rows))])
    assert sentences(tmp_path / "a.csv", table.encode(encoding)) == rows


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8", "utf-16"])
def test_a_label_holds_unless_the_text_was_saved_again_as_unicode(saved_as):
    assert decode("A naïve résumé.".encode(saved_as), "latin1") == "A naïve résumé."


def test_a_terminals_colours_go(tmp_path):
    assert sentences(tmp_path / "a.txt", f"\x1b[32m{A}\x1b[0m {B} {C} {D}") == MILL


def test_soft_hyphens_go(tmp_path):
    assert sentences(tmp_path / "a.txt", A.replace("ninety", "nine\xadty")) == [A]


def test_utf8_with_a_stray_byte_is_refused_and_not_garbled():
    with pytest.raises(RelisError, match="damaged byte at offset 30"):
        decode("At the café they don’t pay ".encode() + b"\xa35.")
