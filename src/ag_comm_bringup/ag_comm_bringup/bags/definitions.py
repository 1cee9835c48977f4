"""Message definitions as a bag stores them, taken from the installed packages."""

import importlib
import json
import re
from pathlib import Path
from typing import Any

_NESTED_TYPE = re.compile(r"^\s*(?:(\w+)/)?([A-Z]\w*)\b", re.MULTILINE)


def type_name(message: Any) -> str:
    return f"{message.__module__.partition('.')[0]}/msg/{message.__name__}"


def _file(package: str, name: str) -> Path:
    module = Path(importlib.import_module(package).__path__[0])
    candidates = (prefix / "share" / package / "msg" / name for prefix in module.parents)
    return next(path for path in candidates if path.exists())


def definition(message: Any) -> str:
    """The message's .msg text, followed by that of each type that it uses."""
    package, _, name = type_name(message).split("/")
    types, texts = [(package, name)], list[str]()
    for package, name in types:  # grows as it is read
        text = _file(package, f"{name}.msg").read_text()
        texts.append(f"{'=' * 80}\nMSG: {package}/{name}\n{text}" if texts else text)
        for nested_package, nested in _NESTED_TYPE.findall(text):
            if (found := (nested_package or package, nested)) not in types:
                types.append(found)
    return "\n".join(texts)


def type_hash(message: Any) -> str:
    package, _, name = type_name(message).split("/")
    hashes = json.loads(_file(package, f"{name}.json").read_text())["type_hashes"]
    return next(
        str(each["hash_string"]) for each in hashes if each["type_name"] == type_name(message)
    )
