"""The base of every value that the parts of hoptrail exchange.

Dates are ISO text cut to the precision that the source gives: "2021", "2021-03" or "2021-03-09".
"""

from __future__ import annotations

import hashlib
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from hoptrail.core.errors import HoptrailError


def digest(*parts: str) -> str:
    """A short, stable id for some content."""
    return hashlib.sha256("\x1f".join(parts).encode(errors="surrogatepass")).hexdigest()[:20]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)  # a command uses few of them


class UserValue(Value):
    """A value that users build, so that a mistake in it is a `HoptrailError`."""

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            causes = "; ".join(f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
            raise HoptrailError(f"Invalid {type(self).__name__}: {causes}") from None
