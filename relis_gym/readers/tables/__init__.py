"""Files that hold one document in each row: CSV, JSON and workbooks."""

import json
from typing import Any

from relis_gym.support.errors import RelisError


def json_row(line: str, number: int) -> dict[str, Any]:
    """The object on a line of JSON Lines. An error names the line's number."""
    try:
        row = json.loads(line.strip(), strict=False)
    except (ValueError, RecursionError) as error:
        raise RelisError(f"line {number} is not valid JSON") from error
    if not isinstance(row, dict):
        raise RelisError(f"line {number} is not a JSON object")
    return row
