"""Where a bucket is and how to log in to it, from a URI and the environment."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from hoptrail.core.errors import HoptrailError

ROLE_VARIABLE = "HOPTRAIL_S3_ROLE"
_URI = re.compile(r"(?i:s3)://([a-z0-9][a-z0-9._-]{1,61}[a-z0-9])((?:/(?!\.\.?(?:/|$))[A-Za-z0-9._=-]+)*)/?")
_ENDPOINT = re.compile(r"https?://[^\s/@?#]+(?:/[^\s@?#]*)?")
_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")


@dataclass(frozen=True)
class Access:
    bucket: str
    prefix: str
    endpoint: str | None
    region: str
    keys: dict[str, str] = field(repr=False)

    @classmethod
    def of(cls, uri: str) -> Access:
        # What is refused is never repeated: it may hold a secret.
        if not (match := _URI.fullmatch(uri)):
            raise HoptrailError(
                "An S3 address must be a string like s3://bucket/prefix, of letters, digits and . _ - = between the "
                "slashes, with no credentials in it."
            )
        endpoint = _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
        if endpoint and not _ENDPOINT.fullmatch(endpoint):
            raise HoptrailError("AWS_ENDPOINT_URL must look like https://host:port, with no credentials in it.")
        keys = {name.lower(): value for name in (*_KEYS, "AWS_SESSION_TOKEN") if (value := _variable(name))}
        # Given no keys or no region, the clients would ask the cloud's metadata service.
        if not all(map(_variable, _KEYS)) and os.environ.get(ROLE_VARIABLE) != "1":
            raise HoptrailError(
                f"There are no credentials for {uri}. Set {' and '.join(_KEYS)}, or set {ROLE_VARIABLE}=1 to use "
                "this machine's cloud role."
            )
        region = _variable("AWS_REGION", "AWS_DEFAULT_REGION") or "us-east-1"
        if not all(re.fullmatch(r"[ -~]+", value) for value in keys.values()) or not re.fullmatch(r"[\w-]+", region):
            raise HoptrailError("An AWS key or AWS_REGION holds a character that it cannot have. Set it again.")
        return cls(match[1], match[2].strip("/"), endpoint and endpoint.rstrip("/"), region, keys)

    @property
    def uri(self) -> str:
        return f"s3://{self.bucket}/{self.prefix}".rstrip("/")

    @property
    def allows_http(self) -> bool:
        return (self.endpoint or "").startswith("http://")

    @property
    def options(self) -> dict[str, str]:
        """In the names that both Lance and obstore take."""
        return self.keys | {"aws_region": self.region} | ({"aws_endpoint": self.endpoint} if self.endpoint else {})


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)
