"""What one cell holds: a number in some country's spelling, a date, a label, or a word for no result."""

import math
import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

Cell = float | str
"""A number that the file stores as one, or text; "" when empty."""

UNFINISHED = ("pending", "running", "planned", "queued")
NO_RESULT_YET = frozenset(
    {"", "-", "--", "–", "—", "?", ".", "•", "...", "na", "n/a", "n.a.", "nan", "null", "none"}
    | {*UNFINISHED, "todo", "tbd"}
)
FAILED = frozenset(
    {"fail", "failed", "failure", "error", "crash", "crashed", "diverged", "timeout", "timed out"}
    | {"inf", "+inf", "-inf", "infinity", "+infinity", "-infinity"}
)
VERDICTS = {"yes": "no", "y": "n", "true": "false", "ok": "nok", "pass": "fail", "good": "bad", "1": "0"}
"""Words for a run that went well, each with its opposite."""

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\u200b\u200e\u200f\ufeff]")
_SIGNS = str.maketrans("−–－＋．，’\u00a0\u202f\u2009", "---+.,'   ")
_AMOUNT = re.compile(
    r"(?P<beyond>[<>≤≥]=? ?)?(?P<currency>[$€£¥] ?)?"
    r"(?P<digits>[+-]?[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<power>[eEdD][+-]?\d+)?"
    # A unit needs a space or a sign, since 316L and 2b are labels.
    r"(?P<unit> ?[%°€]\w{0,2}| [^\W\d][\w/%°.^·-]{0,9})?"
)
_DATE = re.compile(
    r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}(\D|$)|\d{1,2}:\d\d(:\d\d| ?[ap]m)|\d\d:[0-5]\d$"
    r"|(\w+,? )?(\d{1,2}[ .-]*)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*([ .,-]+\d+|$)",
    re.IGNORECASE,
)


class Amount(NamedTuple):
    """A cell's value under each decimal mark that can have been meant, and its unit."""

    readings: dict[str, float]
    unit: str = ""
    is_censored: bool = False
    """Whether it is only known to lie beyond the value, as "<0.1" is."""


class Percent(float):
    """A workbook's cell that shows a percentage, in percent."""

    @classmethod
    def of_fraction(cls, fraction: float) -> "Percent":
        # In decimal, since 0.07 * 100 is 7.000000000000001.
        return cls(Decimal(repr(fraction)).scaleb(2))


def as_cell(value: object) -> Cell:
    """From what a file's reader or a data frame gives."""
    if isinstance(value, Percent):
        return value
    if isinstance(value, Real) and not isinstance(value, bool):
        return "" if math.isnan(value) else float(value)
    text = "" if value is None or repr(value) in ("<NA>", "NaT") else str(value)
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_START) else text


def as_text(cell: object) -> str:
    """With every digit of a number, and no .0 after a whole one."""
    return repr(float(cell)).removesuffix(".0") if isinstance(cell, float) else str(cell)


def as_csv_field(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which `as_cell` takes off."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_START)
    return f"'{value}" if is_formula else as_text(value)


@lru_cache(maxsize=50_000, typed=True)
def amount(cell: Cell) -> Amount | None:
    """None when the cell is not a finite number."""
    if isinstance(cell, float):
        unit = "%" if isinstance(cell, Percent) else ""
        return Amount(dict.fromkeys(".,", float(cell)), unit) if math.isfinite(cell) else None
    match = _AMOUNT.fullmatch(cell.translate(_SIGNS)) if len(cell) < 400 else None
    if not match:
        return None
    readings = {}
    for mark, thousands in ((".", ", '"), (",", ". '")):
        grouped = rf"[1-9]\d{{0,2}}([{thousands}])\d{{3}}(\2\d{{3}})*"
        if re.fullmatch(rf"[+-]?({grouped}|\d*)([{mark}]\d*)?", match["digits"]):
            digits = re.sub(f"[{thousands}]", "", match["digits"]).replace(",", ".")
            value = float(f"{digits}e{(match['power'] or 'e0')[1:]}")
            # Nobody groups thousands in front of an exponent.
            if math.isfinite(value) and not (match["power"] and set(thousands) & set(match["digits"])):
                readings[mark] = value
    unit = (match["currency"] or match["unit"] or "").strip()
    return Amount(readings, unit, bool(match["beyond"])) if readings else None


def is_missing(cell: Cell) -> bool:
    """Spreadsheet errors count: a formula gives #DIV/0! until the measurements that it needs are in."""
    if isinstance(cell, float):
        return False
    return cell.casefold() in NO_RESULT_YET or bool(re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", cell))


def is_failure(cell: Cell) -> bool:
    return math.isinf(cell) if isinstance(cell, float) else cell.casefold() in FAILED


def is_date(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_DATE.match(cell)) and bool(re.search(r"\d", cell))
