"""JSON Lines with one cluster to a line."""

from collections.abc import Iterator

from relis_gym.data.entry import Entry
from relis_gym.data.formats import Location
from relis_gym.data.formats.columns import RowReader
from relis_gym.data.lines import numbered_lines
from relis_gym.readers.source import decode_line
from relis_gym.readers.tables import json_row
from relis_gym.support.errors import RelisError


def scan(location: Location) -> Iterator[Entry]:
    if location.path.is_dir() or location.is_csv:
        return
    reader = RowReader(location.columns, has_lists=True)
    for number, line in numbered_lines(location.path, location.encoding):
        try:
            row = json_row(decode_line(line), number)
        except RelisError as error:
            yield reader.unreadable(f"line {number}", str(error))
        else:
            yield reader.entry(row, f"line {number}")
