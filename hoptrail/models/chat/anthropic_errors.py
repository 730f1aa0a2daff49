"""What each failure of Anthropic's API means, and whether it is worth another try."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import anthropic
import httpx2

from hoptrail.core.errors import ClaudeError
from hoptrail.models.chat.model import Failure

_PASSING_STATUSES = (408, 409, 429)

_PASSING_TYPES = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")


class BrokenReply(Exception):
    """The response stopped short, or was not a message."""


FAILURES = (anthropic.AnthropicError, httpx2.TransportError, BrokenReply)


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        raise failure(error) from None
    except (ValueError, IndexError):  # not JSON, or an event that is cut short or out of order
        raise failure(BrokenReply()) from None


def failure(error: Exception) -> Failure:
    if isinstance(error, anthropic.AuthenticationError | anthropic.CredentialsError):
        # Not the server's own words, which a gateway may make of the key itself.
        return Failure("Claude refused the API key.", "Set ANTHROPIC_API_KEY to a valid one.", error=ClaudeError)
    if isinstance(error, anthropic.APIStatusError):
        cause = f"{error.type or error.status_code}: {error.api_message or error.response.reason_phrase}"
        header = error.response.headers.get("retry-after", "")
        return Failure(
            f"Claude's API failed{{tries}} ({cause:.300}).",
            is_passing=_is_passing(error),
            may_be_billed=error.status_code == 200,  # an error event in mid-stream
            asked_wait=float(header) if header.replace(".", "", 1).isdecimal() else 0.0,
            error=ClaudeError,
        )
    never_sent = (httpx2.ConnectError, httpx2.ConnectTimeout)
    was_sent = not isinstance(error, never_sent) and not isinstance(error.__cause__, never_sent)
    cause = "Claude's reply broke off{tries}." if was_sent else "Claude's API could not be reached{tries}."
    advice = "Check the network and ANTHROPIC_BASE_URL."
    if isinstance(error, anthropic.APITimeoutError | httpx2.TimeoutException):
        cause, advice = "Claude's API timed out{tries}.", "Try later, or raise ClaudeOptions.timeout."
    return Failure(cause, advice, is_passing=True, may_be_billed=was_sent, error=ClaudeError)


def _is_passing(error: anthropic.APIStatusError) -> bool:
    if error.status_code == 200:
        return error.type in _PASSING_TYPES
    if (told := error.response.headers.get("x-should-retry")) in ("true", "false"):
        return bool(told == "true")
    is_spend_limit = error.error_code == "enforced_spend_limit_reached"  # a 429 that lasts until next month
    return not is_spend_limit and (error.status_code in _PASSING_STATUSES or error.status_code >= 500)
