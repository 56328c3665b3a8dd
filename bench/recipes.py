"""Hands a recipe that is held as Python tables to tutti."""

import json
from pathlib import Path
from typing import Any

DEFAULT_TUTTI = Path(__file__).resolve().parent.parent / "build" / "bin" / "tutti"


def inline(value: object) -> str:
    """JSON's numbers and strings are also TOML's."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key} = {inline(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(inline, value))}]"
    return json.dumps(value, ensure_ascii=False)


def to_toml(table: dict[str, Any], prefix: str = "") -> str:
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    text = "".join(f"{key} = {inline(table[key])}\n" for key in table if key not in tables)
    for key, inner in tables.items():
        text += f"\n[{prefix}{key}]\n{to_toml(inner, f'{prefix}{key}.')}"
    return text
