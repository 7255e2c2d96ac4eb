"""Telling a URL from a path, and showing one without its secrets."""

import re
from pathlib import Path

SCHEMES = ("rtsp", "rtsps", "http", "https")


def is_url(name: str | Path) -> bool:
    return isinstance(name, str) and bool(re.match(r"[A-Za-z][\w+.-]*://", name))


def shown(name: str | Path) -> str:
    """Of a URL, only the scheme, the host and a plain file name: cameras take passwords in every other part.

    People type a password unescaped, so all that comes before the last @ may belong to it. After an =, even the host
    is in doubt.
    """
    if not is_url(name):
        return str(name)
    scheme, _, rest = str(name).partition("://")
    before, _, rest = rest.rpartition("@")
    if "=" in before:
        return f"{scheme}://..."
    found = re.match(r"([\w.:\[\]-]*)(?:(?:/[^?#]*)?(/[\w.-]+\.\w{2,5})(?:[?#]|$))?", rest)
    assert found
    return f"{scheme}://{found[1]}{found[2] or ''}"
