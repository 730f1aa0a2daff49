"""Runs an exported model on ONNX Runtime."""

from __future__ import annotations

import json
import os
import re
import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from hoptrail.core.errors import ModelError
from hoptrail.core.values import digest
from hoptrail.models.cache import cache_root, cached_folder

if TYPE_CHECKING:
    from hoptrail.models.export import Task

Floats = NDArray[np.float32]
Item = TypeVar("Item")
Result = TypeVar("Result")
EXPORT_VERSION = 1
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_loading: dict[tuple[str, Task], threading.Lock] = {}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores(), thread_name_prefix="hoptrail-model")


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(_threads().map(work, items)) if len(items) > 1 else [work(item) for item in items]


def model_folder(name: str, task: Task, *, int8: bool = True) -> Path:
    """The exported model's folder, fetched and converted on first use."""
    if _is_exported(name):
        return Path(name)

    def build(target: Path) -> None:
        from hoptrail.models.export import export

        export(name, task, target, int8=int8)

    return cached_folder(_cache_name(name, task, int8), build)


def _cache_name(name: str, task: Task, int8: bool) -> str:
    weights = Path(name) / "model.safetensors"
    origin = f"{weights.resolve()}@{weights.stat().st_mtime_ns}" if weights.is_file() else name
    label = re.sub(r"[^\w.-]", "-", Path(name).name)
    kind = task if int8 else f"{task}-float"
    return f"{label}-{kind}-{digest(origin, str(EXPORT_VERSION))[:8]}"


def _is_exported(name: str) -> bool:
    """A Ray worker is sent the int8 model, not the checkpoint."""
    return all((Path(name) / part).is_file() for part in ("model.onnx", "settings.json"))


def _may_use_gpu() -> bool:
    device = os.environ.get("HOPTRAIL_DEVICE") or "auto"
    if device not in ("auto", "cpu"):
        raise ModelError(f"HOPTRAIL_DEVICE must be 'auto' or 'cpu', not {device!r}.")
    return device == "auto"


class Network:
    """A model that takes one sequence at a time. The reader, which is given few, spreads each over the cores.

    Sequences are not batched: nothing is spent on padding, and because int8 activations are
    scaled per call, a text's result does not depend on which others came with it.
    """

    def __init__(self, name: str, task: Task) -> None:
        # ONNX Runtime reports usage unless this is set before it loads.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        if _may_use_gpu() and CUDA in onnxruntime.get_available_providers() and not _is_exported(name):
            try:
                # CUDA has no dynamically quantised operators, so it gets the float model.
                self._load(model_folder(name, task, int8=False), task, [CUDA, CPU])
                if CUDA not in self._session.get_providers():
                    raise ModelError("CUDA did not start")
                self.run([0], [0])  # some of CUDA's libraries are loaded only now
                return
            except Exception as error:  # noqa: BLE001  (ONNX Runtime's errors share no base class)
                cause = str(error).strip().partition("\n")[0]
                warnings.warn(
                    f"{name} cannot run on the GPU ({cause}), so it runs on the CPU. "
                    "Set HOPTRAIL_DEVICE=cpu not to try.",
                    stacklevel=2,
                )
        self._load(model_folder(name, task), task, [CPU])

    def _load(self, folder: Path, task: Task, providers: list[str]) -> None:
        import onnxruntime

        settings = json.loads((folder / "settings.json").read_text())
        self.width: int = settings["width"]
        self.max_tokens: int = settings["max_tokens"]
        self.tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = usable_cores() if task == "read" else 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        # Its own fallback prints to stdout, and would keep the float model on the CPU.
        self._session: Any = onnxruntime.InferenceSession(
            folder / "model.onnx",
            options,
            providers=providers,
            enable_fallback=False,
            # On a CPU this fused operator is ten times as slow as its parts, and a quarter of all the time.
            disabled_optimizers=["SkipLayerNormFusion"] if providers == [CPU] else [],
        )

    def encode(self, text: str | tuple[str, str], limit: int) -> Encoding:
        truncation = Truncation(min(limit, self.max_tokens))
        return self.tokenizer.encode(text, padding=None, truncation=truncation, encode_special_tokens=True)

    def run(self, ids: Sequence[int], types: Sequence[int]) -> Floats:
        feed = {"ids": [ids], "types": [types], "at": [range(len(ids))]}
        output: Floats = self._session.run(None, {name: np.array(row, np.int64) for name, row in feed.items()})[0][0]
        return output


def load_network(name: str, task: Task) -> Network:
    with _loading.setdefault((name, task), threading.Lock()):
        return _loaded(name, task)


@cache
def _loaded(name: str, task: Task) -> Network:
    return Network(name, task)


def preload(*models: tuple[str, Task]) -> None:
    """Start to load those that need no download, on another core. One that fails does so again where it is used."""
    for name, task in models if usable_cores() > 1 else ():
        if (cache_root() / _cache_name(name, task, True)).is_dir():
            _threads().submit(load_network, name, task)
