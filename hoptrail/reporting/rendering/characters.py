"""Characters that XML cannot hold, and that a terminal would obey."""

import re

_BREAKS = re.compile(r"[\x0b\x0c\x1c-\x1f\x85]")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with a space for each page or field break, and a visible mark for any other control character."""
    return _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", text))
