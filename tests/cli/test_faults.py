"""Whatever the shell does to its streams, a command ends in a result or in one line."""

import os
import shlex
import subprocess

import pytest

from tests.helpers import RELIS, TIMEOUT, Result, read_rows

pytestmark = pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs Linux")


def in_shell(arguments):
    command = f"{shlex.join(RELIS)} {arguments}"
    done = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=TIMEOUT)
    return Result(done.returncode, done.stdout, done.stderr)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("summarize --example > /dev/full", "standard output: No space left"),
        ("--version >&-", "standard output: it is closed"),
        ("summarize - <&-", "standard input is closed"),
    ],
)
def test_a_stream_that_cannot_be_used_is_named(arguments, cause):
    result = in_shell(arguments)
    assert result.failed_with(cause), result.err
    assert result.status == 1


def test_work_that_needs_no_streams_goes_on_without_them(corpus, tmp_path):
    out = tmp_path / "out.jsonl"
    assert (
        in_shell(f"batch {corpus} --out {out} --query zebra --reward js <&- >&- 2>&-").status == 0
    )
    assert [bool(row["summary"]) for row in read_rows(out)] == [True] * 6
