"""Reading TOML that people type, with errors that show the line and the way on."""

import re
import sys
from collections.abc import Callable, Mapping
from typing import Any

from ego_py.tables.names import not_among

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

BACKSLASH_HINT = "put text that has backslashes in 'single quotes'"
Keys = Mapping[str, tuple[type, ...]]
"""The keys that a TOML table may have, each with the types of its value."""
_KINDS = {
    int: "a number, without quotes",
    str: "text in quotes",
    bool: "true or false, without quotes",
    dict: "a table",
    list: 'a list, such as ["a", "b"]',
}


def parse_toml(text: str) -> dict[str, Any]:
    try:
        # Text that is pasted from a web page has no-break spaces.
        return tomllib.loads(text.replace("\u00a0", " "))
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        hint = f"; {BACKSLASH_HINT}" if "\\" in line else ""
        raise ValueError(f"{error}: {line:.200}{hint}") from None


def checked(
    table: dict[str, Any], keys: Keys, where: str = "", hint: Callable[[str, Keys], str] = not_among
) -> dict[str, Any]:
    """Refuses an unknown key, with the `hint` for it, and a value of another type."""
    for key, value in table.items():
        if key not in keys:
            raise ValueError(f"unknown key {key!r}{where}; {hint(key, keys)}")
        if type(value) not in keys[key]:
            raise ValueError(f"{key}{where} must be {_KINDS[keys[key][0]]}, got {value!r:.80}")
    return table
