"""No GPU is needed: CUDA is only claimed to be there, and the float model runs on the CPU."""

import numpy as np
import pytest

from hoptrail import ModelError
from hoptrail.models.encoders import DEFAULT_EMBEDDER, Embedder
from hoptrail.models.network import CPU, CUDA, Network

TEXT = "Globex Corporation owns 60% of Acme Ltd."


@pytest.fixture
def cuda(monkeypatch):
    """Notes what each session was asked for. CUDA seems to start unless `fault` is set."""
    monkeypatch.setenv("HOPTRAIL_DEVICE", "cpu")
    usual = Embedder().embed(TEXT)  # before the import, as it turns ONNX Runtime's telemetry off
    import onnxruntime

    class Session(onnxruntime.InferenceSession):
        asked, fault, int8_vector = [], None, usual

        def __init__(self, path, options, providers, **more):
            self.asked.append(("-float-" in path.parent.name, providers[0]))
            if CUDA in providers and self.fault == "raises":
                raise RuntimeError("CUDA failure 100: no CUDA-capable device is detected")
            super().__init__(path, options, providers=[CPU], **more)

        def get_providers(self):
            return [CPU] if self.fault else [CUDA, CPU]

    monkeypatch.delenv("HOPTRAIL_DEVICE")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [CUDA, CPU])
    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    return Session


def embed():
    network = Network(DEFAULT_EMBEDDER, "embed")
    tokens = network.encode(TEXT, 100)
    vector = network.run(tokens.ids, tokens.type_ids)
    return vector / np.linalg.norm(vector)


def test_a_gpu_gets_the_float_model_whose_vectors_are_close(cuda):
    assert 0.97 < embed() @ cuda.int8_vector < 0.99999
    assert cuda.asked == [(True, CUDA)]


@pytest.mark.parametrize("fault", ["raises", "is left out"])
def test_a_gpu_that_cannot_start_gives_way_to_the_cpu(cuda, fault):
    cuda.fault = fault
    with pytest.warns(UserWarning, match="cannot run on the GPU"):
        assert np.array_equal(embed(), cuda.int8_vector)
    assert cuda.asked == [(True, CUDA), (False, CPU)]


def test_the_cpu_can_be_chosen(cuda, monkeypatch):
    monkeypatch.setenv("HOPTRAIL_DEVICE", "cpu")
    embed()
    assert cuda.asked == [(False, CPU)]
    monkeypatch.setenv("HOPTRAIL_DEVICE", "abacus")
    with pytest.raises(ModelError, match="HOPTRAIL_DEVICE"):
        embed()
