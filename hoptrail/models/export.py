"""Turns a BERT or RoBERTa checkpoint into an ONNX model, straight from its safetensors and with no torch."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors

from hoptrail.core.errors import ModelError

Task = Literal["embed", "rank", "read"]
CONTRIB = "com.microsoft"
# Seven bits, because CPUs without VNNI overflow when they multiply full eight-bit weights.
WEIGHT_LIMIT = 63
BYTE_LEVEL_WORD = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def export(name: str, task: Task, target: Path, *, int8: bool = True) -> None:
    """Write `model.onnx`, `tokenizer.json` and `settings.json` for a hub model or a local folder."""
    source = _checkpoint(name)
    try:
        config = json.loads((source / "config.json").read_text())
        if config.get("model_type") not in ("bert", "roberta", "xlm-roberta") or config.get("hidden_act") != "gelu":
            raise ModelError(f"{name} is a {config.get('model_type')} model; hoptrail runs BERT and RoBERTa models.")
        weights = {
            key.removeprefix("bert.").removeprefix("roberta."): value.astype(np.float32)
            for key, value in load_file(source / "model.safetensors").items()
        }
        graph = _Graph(weights, config, int8)
        onnx.save(graph.build(task, _pools_first_token(source)), target / "model.onnx")
        _tokenizer(source).save(target / "tokenizer.json")
    except FileNotFoundError as error:
        raise ModelError(f"{name} is not a whole safetensors checkpoint: {error}") from error
    except KeyError as error:
        raise ModelError(f"{name} cannot {task}: its checkpoint has no {error}.") from error
    settings = {"width": config["hidden_size"], "max_tokens": config["max_position_embeddings"] - graph.first_position}
    (target / "settings.json").write_text(json.dumps(settings))


def _checkpoint(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    files = ["config.json", "model.safetensors", "tokenizer.json", "vocab.json", "merges.txt", "1_Pooling/config.json"]
    try:
        return Path(snapshot_download(name, allow_patterns=files))
    except Exception as error:  # the hub client lets its HTTP library's errors through
        cause = str(error).strip().splitlines()[0]
        raise ModelError(
            f"Cannot fetch the model {name} from Hugging Face ({cause}). Check the name and the connection, or give "
            "the path of a folder that holds it."
        ) from error


def _pools_first_token(source: Path) -> bool:
    pooling = source / "1_Pooling" / "config.json"
    return pooling.exists() and bool(json.loads(pooling.read_text()).get("pooling_mode_cls_token"))


def _tokenizer(source: Path) -> Tokenizer:
    if (source / "tokenizer.json").exists():
        return Tokenizer.from_file(source / "tokenizer.json")
    # Older RoBERTa checkpoints ship only the vocabulary and the merges.
    ids = json.loads((source / "vocab.json").read_text(encoding="utf-8"))
    tokenizer = Tokenizer(models.BPE(source / "vocab.json", source / "merges.txt", byte_level=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(BYTE_LEVEL_WORD))
    start, end = {"ids": [ids["<s>"]]}, {"ids": [ids["</s>"]]}
    tokenizer.post_processor = processors.TemplateProcessing(
        [start, {"seq": "A"}, end], [start, {"seq": "A"}, end, end, {"seq": "B"}, end]
    )
    return tokenizer


class _Graph:
    """Builds the network for one unpadded sequence at a time."""

    def __init__(self, weights: dict[str, NDArray[np.float32]], config: dict[str, Any], int8: bool) -> None:
        self.int8 = int8
        self.weights = weights
        self.config = config
        self.first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def build(self, task: Task, pools_first_token: bool) -> onnx.ModelProto:
        first_only = task == "rank" or (task == "embed" and pools_first_token)
        state = self._embeddings()
        layers = self.config["num_hidden_layers"]
        for layer in range(layers):
            state = self._layer(state, f"encoder.layer.{layer}", first_only and layer == layers - 1)
        if task == "embed":
            output = self._op("ReduceMean", state, axes=[1], keepdims=0)
        elif task == "read":
            output = self._dense(state, "qa_outputs")
        elif "classifier.out_proj.weight" in self.weights:
            output = self._dense(self._op("Tanh", self._dense(state, "classifier.dense")), "classifier.out_proj")
        else:
            output = self._dense(self._op("Tanh", self._dense(state, "pooler.dense")), "classifier")
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "n"]) for name in ("ids", "types", "at")]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self.nodes, task, inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)],
            ir_version=9,
        )

    def _embeddings(self) -> str:
        def look_up(table: str, index: str, skip: int = 0) -> str:
            rows = self.weights[f"embeddings.{table}_embeddings.weight"][skip:].astype(np.float16)
            return self._op("Cast", self._op("Gather", self._constant(rows), index), to=TensorProto.FLOAT)

        placed = self._op("Add", look_up("position", "at", self.first_position), look_up("token_type", "types"))
        return self._add_and_norm(look_up("word", "ids"), placed, "embeddings.LayerNorm")

    def _layer(self, state: str, prefix: str, first_only: bool) -> str:
        # Where only the first token's state is used, the last layer need not compute the others.
        asking = state
        if first_only:
            asking = self._op("Gather", state, self._constant(np.array([0], np.int64)), axis=1)
        attended = self._op(
            "MultiHeadAttention",
            self._layer_dense(asking, f"{prefix}.attention.self.query"),
            self._layer_dense(state, f"{prefix}.attention.self.key"),
            self._layer_dense(state, f"{prefix}.attention.self.value"),
            domain=CONTRIB,
            num_heads=self.config["num_attention_heads"],
        )
        mixed = self._layer_dense(attended, f"{prefix}.attention.output.dense")
        state = self._add_and_norm(asking, mixed, f"{prefix}.attention.output.LayerNorm")
        hidden = self._op("Gelu", self._layer_dense(state, f"{prefix}.intermediate.dense"), domain=CONTRIB)
        return self._add_and_norm(
            state, self._layer_dense(hidden, f"{prefix}.output.dense"), f"{prefix}.output.LayerNorm"
        )

    def _layer_dense(self, state: str, name: str) -> str:
        if not self.int8:
            return self._dense(state, name)
        matrix = self.weights[f"{name}.weight"].T
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / WEIGHT_LIMIT
        return self._op(
            "DynamicQuantizeMatMul",
            state,
            self._constant(np.round(matrix / scale).astype(np.int8)),
            self._constant(scale.astype(np.float32)),
            "",
            self._constant(self.weights[f"{name}.bias"]),
            domain=CONTRIB,
        )

    def _dense(self, state: str, name: str) -> str:
        product = self._op("MatMul", state, self._constant(self.weights[f"{name}.weight"].T))
        return self._op("Add", product, self._constant(self.weights[f"{name}.bias"]))

    def _add_and_norm(self, state: str, update: str, name: str) -> str:
        scale, bias = (self._constant(self.weights[f"{name}.{part}"]) for part in ("weight", "bias"))
        total = self._op("Add", state, update)
        return self._op("LayerNormalization", total, scale, bias, epsilon=self.config["layer_norm_eps"])

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output
