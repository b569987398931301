"""Embeds words with all-MiniLM-L6-v2, as the bundled ZM-Net was taught. Needs the extra `words`.

python -m experiments.title_embeddings PAINTINGS titles.safetensors   # each file's name
python -m experiments.title_embeddings "hokusai" hokusai.npy          # one phrase, as a STYLE
"""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import safetensors.numpy
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from nstjax.files.reading import pictures_in

MODEL = "Xenova/all-MiniLM-L6-v2"


def embedded(phrases: Iterable[str]) -> Iterator[np.ndarray]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    for phrase in phrases:
        ids = np.array([tokenizer.encode(phrase).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        yield session.run(None, inputs)[0][0].mean(0)


def save_titles(folder: Path, target: Path) -> None:
    names = [path.stem for path in pictures_in(folder, nested=True)]
    vectors = embedded(re.sub(r"[\W\d_]+", " ", name) for name in names)
    safetensors.numpy.save_file(dict(zip(names, vectors, strict=True)), target)


if __name__ == "__main__":
    source, target = sys.argv[1], Path(sys.argv[2])
    if Path(source).is_dir():
        save_titles(Path(source), target)
    else:
        np.save(target, next(embedded([source])))
