"""What travels to a worker that shares no disk with this machine, and what the worker does with it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from hoptrail.core.documents import Document
from hoptrail.core.errors import ReadError
from hoptrail.core.facts import Analysis, Relation
from hoptrail.extraction.readers import READER_VERSION
from hoptrail.extraction.readers.limits import MAX_FILE_BYTES, check_size
from hoptrail.extraction.readers.pdf import ocr
from hoptrail.ingestion.sources.finding import File
from hoptrail.ingestion.workers.analysis import Task, analyse, extractor_for
from hoptrail.ingestion.workers.isolation import read_in_worker
from hoptrail.ingestion.workers.reading import ReadResult
from hoptrail.models.cache import cached_folder
from hoptrail.models.encoders import Embedder
from hoptrail.models.language import PIPELINE, VERSION, pipeline_folder
from hoptrail.models.network import model_folder

Files = dict[str, NDArray[np.uint8]]  # arrays, which Ray shares among a node's workers without copying


@cache
def installation() -> str:
    """What has to be the same on every machine for the result to be."""
    versions = f"{metadata.version('hoptrail')} (readers {READER_VERSION}, rules {extractor_for(()).version})"
    return f"hoptrail {versions} {'with' if ocr.available() else 'without'} the `ocr` extra"


@dataclass(frozen=True)
class FilePayload:
    id: str
    suffix: str
    content: bytes


def pack(source: File | Document) -> FilePayload | Document | ReadResult:
    """A file that cannot be sent is its failure already."""
    if isinstance(source, Document):
        return source
    try:
        check_size(source.path.stat().st_size, MAX_FILE_BYTES)
        return FilePayload(source.id, source.path.suffix, source.path.read_bytes())
    except ReadError as error:
        return ReadResult.failure(source.id, str(error))
    except OSError as error:
        return ReadResult.failure(source.id, f"Cannot open it: {error.strerror}.")


def read_packed(seconds: float, batch: Sequence[FilePayload | Document | ReadResult]) -> list[ReadResult]:
    results = []
    for item in batch:
        if isinstance(item, FilePayload):
            with TemporaryDirectory(prefix="hoptrail-") as folder:
                path = Path(folder) / f"file{item.suffix}"
                path.write_bytes(item.content)
                results += read_in_worker(seconds, [File(path, item.id)])
        else:
            results += [item] if isinstance(item, ReadResult) else read_in_worker(seconds, [item])
    return results


def pack_models(embedder: Embedder) -> tuple[str, dict[str, Files]]:
    """The name that the embedder gets in a worker's cache, and the files of each cache folder."""
    exported = model_folder(embedder.name, "embed")
    name = f"sent-{exported.name}"
    language = _files(pipeline_folder(), f"site-packages/{PIPELINE}/{PIPELINE}-{VERSION}")
    return name, {name: _files(exported, "."), f"{PIPELINE}-{VERSION}": language}


def analyse_packed(
    ontology: tuple[Relation, ...], embedder: str, tasks: Sequence[Task], models: dict[str, Files]
) -> list[Analysis]:
    folders = {name: _unpacked(name, files) for name, files in models.items()}
    return analyse(ontology, Embedder(str(folders[embedder])), tasks)


def _files(folder: Path, prefix: str) -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {f"{prefix}/{path.relative_to(folder).as_posix()}": np.fromfile(path, np.uint8) for path in paths}


def _unpacked(name: str, files: Files) -> Path:
    def write(target: Path) -> None:
        for relative, content in files.items():
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            content.tofile(target / relative)

    return cached_folder(name, write)
