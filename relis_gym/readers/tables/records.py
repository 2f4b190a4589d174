"""JSON and JSON Lines: one row for each record."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from relis_gym.readers.chats import exported_chats
from relis_gym.readers.source import Source
from relis_gym.readers.tables import json_row
from relis_gym.readers.tables.documents import Row, row_documents
from relis_gym.support.errors import RelisError
from relis_gym.text.document import Document

_CHAT_FIELD = re.compile('"(?:ts|messages)"')


def read(source: Source) -> list[Document]:
    """One document for each record, or for each chat of an export."""
    text = source.text()
    if not source.column and _CHAT_FIELD.search(text):
        with suppress(ValueError, RecursionError):  # reading it as rows names the line
            if (chats := exported_chats(json.loads(text, strict=False), source)) is not None:
                return chats
    return row_documents(json_rows(text, is_lines=not source.name.lower().endswith("json")), source)


def json_rows(text: str, is_lines: bool) -> Iterator[Row]:
    """Either form is read under either name. `is_lines` settles what a lone object is."""
    lines = text.split("\n")
    first = next(filter(str.strip, lines), "").strip()
    has_more = text.strip() != first
    if first.startswith("{") and first.endswith("}") and (is_lines or has_more):
        records = ((n, json_row(line, n)) for n, line in enumerate(lines, 1) if line.strip())
    else:
        records = ((n, record) for n, record in enumerate(_records(text), 1))
    return ((n, {name: _as_text(cell) for name, cell in record.items()}) for n, record in records)


def _records(text: str) -> list[dict[str, Any]]:
    try:
        whole = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise RelisError(f"line {getattr(error, 'lineno', 1)} is not valid JSON") from error
    if isinstance(whole, dict):  # as in {"total": 2, "results": [...]}
        lists = {name: value for name, value in whole.items() if _are(dict, value)}
        if len(lists) > 1:
            raise RelisError(f"it holds several lists of records: {', '.join(map(repr, lists))}")
        whole = next(iter(lists.values()), None)
    if _are(str, whole):
        return [{"text": text} for text in whole]
    if not _are(dict, whole):
        raise RelisError("it is JSON, but holds no list of records")
    return list(whole)


def _are(kind: type, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items)


def _as_text(cell: object) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return json.dumps(cell, ensure_ascii=False, separators=(",", ":"))
