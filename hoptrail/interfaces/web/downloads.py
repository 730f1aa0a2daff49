"""Files for the browser to save, and never to show."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal
from urllib.parse import quote

from fastapi import Response

from hoptrail.reporting import export

ExportFormat = Literal["xlsx", "csv", "docx", "html", "md", "json"]


def attachment(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type="application/octet-stream", headers={"Content-Disposition": disposition})


def exported(result: object, stem: str, suffix: ExportFormat) -> Response:
    with TemporaryDirectory() as scratch:
        path = export(result, Path(scratch) / f"{stem}.{suffix}")
        return attachment(path.read_bytes(), path.name)
