"""The text of a journal: one JSON object a line, numbered and with a checksum. See docs/journal-file.md."""

import json
import math
import zlib
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ego_py.messages import listed

Record = dict[str, Any]

FORMAT, VERSION = "ego_py journal", 2
_OPENING = json.dumps({"format": FORMAT})[:-1].encode()
_CHECKSUM = b', "crc": "%08x"}'
_CHECKSUM_LENGTH = len(_CHECKSUM % 0)

_DECODER = json.JSONDecoder(object_hook=lambda f: float(f["$float"]) if f.keys() == {"$float"} else f)
# A file in which no line is whole within this many bytes is not a journal with a damaged start.
_LONGEST_START = 2**22


@dataclass
class Contents:
    """What a file holds."""

    lines: dict[int, bytes] = field(default_factory=dict)
    """The whole lines, by their record numbers."""
    damaged: list[int] = field(default_factory=list)
    """Line numbers."""
    torn: bool = False
    """Whether a crash cut the last line short."""

    def records(self) -> list[Record]:
        return [decode(self.lines[number]) for number in sorted(self.lines)]

    def losses(self) -> str:
        """A sentence on what cannot be read, or nothing."""
        if self.damaged:
            return f"{_lines(self.damaged)} damaged or edited"
        missing = sorted(set(range(1, max(self.lines, default=0))) - self.lines.keys())
        return f"{_lines(missing)} missing" if missing else ""


def encode(record: Record, number: int) -> bytes:
    numbered = {**record, "record": number}
    try:
        text = json.dumps(numbered, allow_nan=False)
    except ValueError:
        text = json.dumps(_with_named_floats(numbered))
    # JSON's escapes keep the text in ASCII, which an editor's code page cannot change.
    body = text[:-1].encode()
    return body + _CHECKSUM % zlib.crc32(body) + b"\n"


def decode(line: bytes) -> Record:
    record: Record = _DECODER.decode(line.decode())
    del record["record"], record["crc"]
    return record


def read(path: Path) -> Contents:
    """Line ends, a byte-order mark and blank lines make no difference."""
    contents = Contents()
    with path.open("rb") as file:
        for line_number, line in enumerate(
            (part for each in file for part in each.splitlines(keepends=True)), 1
        ):
            if text := _whole(line):
                number = int(text[:-_CHECKSUM_LENGTH].rpartition(b" ")[2])
                contents.lines.setdefault(number, text + b"\n")
            elif not line.endswith((b"\n", b"\r")):
                contents.torn = bool(line.strip())
            elif line.strip():
                contents.damaged.append(line_number)
    return contents


def require_journal(path: Path) -> None:
    """Refuse a file that is neither a journal nor the torn start of one."""
    with path.open("rb") as file:
        start = file.read(_LONGEST_START).removeprefix(BOM_UTF8)
    if not _OPENING.startswith(start[: len(_OPENING)]) and not any(map(_whole, start.splitlines())):
        raise ValueError(f"{path} is not an ego_py journal in UTF-8, so it was left as it is")


def _lines(numbers: list[int]) -> str:
    return f"line {numbers[0]} is" if len(numbers) == 1 else f"lines {listed(numbers)} are"


def _whole(line: bytes) -> bytes:
    """The line without what an editor may add, or nothing if its checksum fails."""
    text = line.removeprefix(BOM_UTF8).strip()
    body = text[:-_CHECKSUM_LENGTH]
    return text if body and text == body + _CHECKSUM % zlib.crc32(body) else b""


def _with_named_floats(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _with_named_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_named_floats(item) for item in value]
    return {"$float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value
