"""Sentence embeddings from an ONNX encoder such as MiniLM, which the model file carries."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from budwood.dsl.errors import BudwoodError, InputError, needs_extra

ENCODER_FILES = {
    "encoder": (
        "onnx/model_quantized.onnx",
        "model_quantized.onnx",
        "onnx/model.onnx",
        "model.onnx",
    ),
    "tokenizer": ("tokenizer.json",),
}
_LONGEST = 128  # word pieces


class Encoder:
    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        with needs_extra("embeddings"):
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(
                arrays["encoder"].tobytes(), options, providers=["CPUExecutionProvider"]
            )
            self._tokenizer = Tokenizer.from_str(arrays["tokenizer"].tobytes().decode()).compile()
        except Exception as error:  # neither library has a base class for its errors
            raise BudwoodError(f"the sentence encoder cannot be read: {error}") from error
        self._truncation = Truncation(_LONGEST)
        self._inputs = [each.name for each in self._session.get_inputs()]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Vectors of unit length, (texts, width).

        One text at a time: a quantised encoder's result depends on the rest of its batch.
        """
        return np.array([self._encode(text) for text in texts], np.float32)

    def _encode(self, text: str) -> NDArray[np.float32]:
        text = text.encode(errors="replace").decode()
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids]
        )
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self._session.run(None, {name: feed[name] for name in self._inputs})[0][0].mean(0)
        vector: NDArray[np.float32] = mean / np.linalg.norm(mean)
        return vector


def fetch_encoder(source: str) -> dict[str, NDArray[np.uint8]]:
    """The files of an encoder, from a folder or by its name on the Hugging Face hub."""
    folder = Path(source) if Path(source).is_dir() else _download(source)
    arrays = {}
    for name, choices in ENCODER_FILES.items():
        path = next((folder / each for each in choices if (folder / each).is_file()), None)
        if path is None:
            raise InputError(source, f"it has no {' or '.join(choices)}")
        arrays[name] = np.fromfile(path, np.uint8)
    return arrays


def _download(name: str) -> Path:
    with needs_extra("embeddings"):
        from huggingface_hub import hf_hub_download
    try:
        paths = [Path(hf_hub_download(name, choices[0])) for choices in ENCODER_FILES.values()]
    except (OSError, ValueError) as error:
        cause = f"it is no folder, and the model hub has no such ONNX encoder to give ({error})"
        raise InputError(name, cause) from error
    return paths[-1].parent
