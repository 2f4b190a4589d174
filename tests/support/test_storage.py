import os

import pytest

from relis_gym import RelisError
from relis_gym.support.storage import check_writable, exclusive, replacing, write_atomically


@pytest.fixture
def file(tmp_path):
    write_atomically(tmp_path / "file", b"old")
    return tmp_path / "file"


def test_a_failed_write_leaves_the_old_file_and_names_it(file, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(OSError, match="No space") as raised:
        write_atomically(file, b"new")
    assert raised.value.filename == str(file)
    assert [path.read_bytes() for path in file.parent.iterdir()] == [b"old"]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_write_keeps_the_mode_and_the_link(file, link, mode):
    file.chmod(mode)
    alias = link(file)
    write_atomically(alias, b"new")
    assert alias.is_symlink()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", mode)


def test_a_new_file_has_the_usual_mode(file):
    file.with_name("plain").touch()
    assert file.stat().st_mode == file.with_name("plain").stat().st_mode


def test_an_input_is_recognised_under_any_name(file, link):
    hard = file.with_name("hard")
    hard.hardlink_to(file)
    for name in (file, link(file), hard, link(file.parent) / file.name):
        with pytest.raises(RelisError, match="it is an input"):
            check_writable(name, inputs=[None, "default", file])
    check_writable(file.with_name("new"), inputs=[file])


@pytest.mark.skipif(os.name != "posix", reason="Windows locks by name")
def test_the_lock_file_stays_the_same_file(file):
    marker = file.with_name(".file.lock")
    with exclusive(file):
        inode = marker.stat().st_ino
    assert marker.stat().st_ino == inode


def test_a_write_removes_what_a_killed_one_left_but_not_a_live_ones_file(file):
    abandoned, not_ours = file.with_name(".file.0123abcd.tmp"), file.with_name(".file.notes.tmp")
    with replacing(file) as live:
        live.write(b"slow")
        live.flush()
        abandoned.write_text("half of a private summary")
        not_ours.write_text("mine")
        write_atomically(file, b"quick")
    assert file.read_bytes() == b"slow"
    assert sorted(file.parent.iterdir()) == [not_ours, file]


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_new_private_file_is_its_owners_alone(tmp_path):
    write_atomically(tmp_path / "quotes", b"text", private=True)
    assert (tmp_path / "quotes").stat().st_mode & 0o777 == 0o600
