"""Where fetched and converted models are kept."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from hoptrail.core.errors import ModelError


def cache_root() -> Path:
    return Path(os.environ.get("HOPTRAIL_CACHE") or user_cache_path("hoptrail"))


def cached_folder(name: str, build: Callable[[Path], None]) -> Path:
    """The cache folder `name`, filled by `build` on first use. It appears whole or not at all."""
    root = cache_root()
    folder = root / name
    if folder.is_dir():
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / f"{name}.lock"):
            if not folder.is_dir():
                print(f"Preparing the model {name} in {root} (first use only)", file=sys.stderr)
                draft = Path(tempfile.mkdtemp(dir=root, prefix=".draft-"))
                try:
                    build(draft)
                    draft.chmod(0o755)
                    draft.rename(folder)
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise ModelError(f"Cannot write the model cache {root}: {error}. Set HOPTRAIL_CACHE to move it.") from error
    return folder
