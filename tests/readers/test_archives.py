import zipfile

import pytest

from relis_gym import RelisError
from relis_gym.readers import source
from relis_gym.support.limits import Limit
from tests.readers.helpers import MILL, cited, read, sentences, zipped

A, B, C, D = MILL


@pytest.mark.parametrize("name", ["a.zip", "download"])
def test_an_archive_is_read_as_a_folder(tmp_path, name):
    files = {
        "notes/2024-03-01.md": B,
        "inner.zip": zipped({"ä.txt": A}),
        "notes/": "",
        "__MACOSX/notes/._b.md": C,
        "notes/.hidden": C,
        "old.doc": C,
    }
    cluster = read(tmp_path / name, zipped(files))
    assert cited(cluster) == [(A, "#file=inner.zip&file=ä.txt"), (B, "#file=notes/2024-03-01.md")]
    assert cluster.documents[0].file == f"{tmp_path / name}#file=inner.zip&file=ä.txt"
    assert cluster.documents[1].date == "2024-03-01"
    assert [name for name, _ in cluster.skipped] == [f"{tmp_path / name}#file=old.doc"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("予定表.txt", "cp932"),  # its last character ends in the byte of a backslash
        ("ソフト/議事録.txt", "cp932"),
        ("会议记录.txt", "gbk"),
        ("회의록.txt", "cp949"),
        ("café.txt", "cp850"),
        ("資料/ä.txt", "utf-8"),
        ("表.txt", "cp932"),
    ],
)
def test_a_name_in_an_unstated_encoding_loses_no_file(tmp_path, name, encoding):
    raw = name.encode(encoding)
    stand_in = "q" * len(raw)
    ((text, part),) = cited(
        read(tmp_path / "a.zip", zipped({stand_in: A}).replace(stand_in.encode(), raw))
    )
    assert text == A
    assert part == f"#file={name}" or name == "表.txt"  # too short to judge


def test_nothing_is_written_where_an_archive_points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    archive = zipped({"../a.txt": A, f"{tmp_path}/b.txt": B, "c\\d.txt": C})
    assert sorted(sentences(tmp_path / "a.zip", archive)) == sorted([A, B, C])
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]
    assert not (tmp_path.parent / "a.txt").exists()


def test_an_archive_that_nests_too_deep_is_refused(tmp_path):
    archive = zipped({"a.txt": A})
    for _ in range(5):
        assert sentences(tmp_path / "a.zip", archive) == [A]
        archive = zipped({"a.zip": archive})
    with pytest.raises(RelisError, match=r"a\.zip: it is over the nesting limit of 5"):
        read(tmp_path / "a.zip", archive)


@pytest.mark.parametrize("suffix", [".zip", ".docx"])
def test_the_limit_holds_for_inner_archives_together(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(source, "UNPACKED_SIZE", Limit("unpacked size", 100_000, "bytes"))
    inner = zipped({"a.txt": A + " " * 40_000})
    with pytest.raises(RelisError, match="unpacked size limit"):
        read(tmp_path / "a.zip", zipped({f"{n}{suffix}": inner for n in range(3)}))


def test_a_file_that_is_larger_than_it_says_is_not_unpacked(tmp_path):
    archive = zipped({"a.txt": A, "b.txt": " " * 70_000})
    archive = archive.replace((70_000).to_bytes(4, "little"), (7).to_bytes(4, "little"))
    assert "damaged" in read(tmp_path / "a.zip", archive).skipped[0][1]


def test_a_locked_archive_and_a_rare_method_are_named(tmp_path, caplog):
    archive = bytearray(zipped({"a.txt": A}))
    archive[archive.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(RelisError, match="password"):
        read(tmp_path / "a.zip", archive)
    with pytest.raises(RelisError):
        read(tmp_path / "a.zip", zipped({"a.txt": A}, zipfile.ZIP_BZIP2))
    assert "rare method" in caplog.text
