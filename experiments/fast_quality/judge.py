"""Scores pictures with ResNet-50, in PyTorch. No model of this project trains against it."""

from collections.abc import Iterator

import numpy as np
import safetensors.torch
import torch
from huggingface_hub import hf_hub_download
from torch.nn import functional

_MEAN, _STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
_BLOCKS = (3, 4, 6)

Features = list[torch.Tensor]


class Judge:
    def __init__(self) -> None:
        file = hf_hub_download("timm/resnet50.a1_in1k", "model.safetensors")
        self._weights = safetensors.torch.load_file(file)

    @torch.inference_mode()
    def features(self, pixels: np.ndarray) -> Features:
        """[positions, channels] after the stem and each of the first three stages."""
        image = ((torch.tensor(pixels) / 255 - _MEAN) / _STD).permute(2, 0, 1)[None]
        return [x[0].flatten(1).T for x in self._stages(image)]

    def _stages(self, x: torch.Tensor) -> Iterator[torch.Tensor]:
        x = self._layer(x, "conv1", "bn1", 2).relu()
        yield x
        x = functional.max_pool2d(x, 3, 2, 1)
        for stage, blocks in enumerate(_BLOCKS, 1):
            for block in range(blocks):
                name, stride = f"layer{stage}.{block}.", 2 if stage > 1 and not block else 1
                y = self._layer(x, name + "conv1", name + "bn1").relu()
                y = self._layer(y, name + "conv2", name + "bn2", stride).relu()
                if not block:
                    x = self._layer(x, name + "downsample.0", name + "downsample.1", stride)
                x = (x + self._layer(y, name + "conv3", name + "bn3")).relu()
            yield x

    def _layer(self, x: torch.Tensor, conv: str, norm: str, stride: int = 1) -> torch.Tensor:
        kernel = self._weights[f"{conv}.weight"]
        parts = ("running_mean", "running_var", "weight", "bias")
        x = functional.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2)
        return functional.batch_norm(x, *(self._weights[f"{norm}.{part}"] for part in parts))


def content_distance(own: Features, content: Features) -> float:
    """One less the cosine of the centred features, place by place, over the three stages."""
    pairs = zip(own[1:], content[1:], strict=True)
    cosines = [functional.cosine_similarity(a - a.mean(0), b - b.mean(0)).mean() for a, b in pairs]
    return 1 - float(np.mean(cosines))


def style_distance(own: Features, style: Features) -> float:
    """The Frechet distance of the features, as in SIFID, over the style's variance."""

    def frechet(a: torch.Tensor, b: torch.Tensor) -> float:
        first, second = a.T.cov().double(), b.T.cov().double()
        values, axes = torch.linalg.eigh(second)
        root = axes * values.clamp(0).sqrt()
        shared = torch.linalg.eigvalsh(root.T @ first @ root).clamp(0).sqrt().sum()
        shapes = first.trace() + second.trace() - 2 * shared
        return float(((a.mean(0) - b.mean(0)).square().sum() + shapes) / second.trace())

    return float(np.mean([frechet(a, b) for a, b in zip(own, style, strict=True)]))
