"""spaCy's English pipeline: the installed one, else a copy fetched once from conda-forge."""

from __future__ import annotations

import asyncio
import importlib.util
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from hoptrail.core.errors import ModelError
from hoptrail.models.cache import cached_folder

if TYPE_CHECKING:
    from spacy.language import Language

PIPELINE = "en_core_web_sm"
VERSION = "3.8.0"


def pipeline_folder() -> Path:
    """The folder of the pipeline's data, fetched if need be."""
    installed = importlib.util.find_spec(PIPELINE)
    if installed and installed.origin and (data := Path(installed.origin).parent / f"{PIPELINE}-{VERSION}").is_dir():
        return data
    return cached_folder(f"{PIPELINE}-{VERSION}", _fetch) / "site-packages" / PIPELINE / f"{PIPELINE}-{VERSION}"


@cache
def load_language() -> Language:
    import spacy
    from spacy.tokenizer import Tokenizer
    from thinc.backends.numpy_ops import NumpyOps

    # The stored rules replace the tokenizer's own, which would take a third of the time to build.
    spacy.util.registry.tokenizers.register("hoptrail.empty", func=lambda: lambda nlp: Tokenizer(nlp.vocab))
    config = {"nlp": {"tokenizer": {"@tokenizers": "hoptrail.empty"}}}
    language = spacy.load(pipeline_folder(), exclude=["senter"], config=config)
    # numpy's BLAS multiplies about three times as fast as the BLIS build that spaCy ships.
    ops = NumpyOps(use_blis=False)
    for _, component in language.pipeline:
        if model := getattr(component, "model", None):
            for layer in model.walk():
                layer.ops = ops
    return language


def _fetch(target: Path) -> None:
    # In a thread, because Jupyter's own event loop is already running in this one.
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(lambda: asyncio.run(_download(target))).result()
        except Exception as error:  # rattler's errors share no base class
            raise ModelError(
                f"Cannot fetch the spaCy model {PIPELINE} from conda-forge ({error}). "
                f"Install it with `python -m spacy download {PIPELINE}`."
            ) from error


async def _download(target: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    spec = f"spacy-model-{PIPELINE}=={VERSION}"
    found = await Gateway(show_progress=True).query(["conda-forge"], ["noarch"], [spec], recursive=False)
    record = max((record for subdir in found for record in subdir), key=lambda record: record.build_number)
    await download_and_extract(Client(), record.url, target, record.sha256)
