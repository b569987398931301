"""Gatys's method as one would write it in plain PyTorch: the peer for tests and timings."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

BLOCKS = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}
STYLE_LAYERS = ("relu1_1", "relu2_1", "relu3_1", "relu4_1", "relu5_1")
CONTENT_LAYER = "relu4_2"


class TorchVGG(nn.Module):
    """Has the module order, and so the state dict, of torchvision's `features`."""

    def __init__(self, depth: int = 16) -> None:
        super().__init__()
        self.features, self.names = nn.Sequential(), {}
        inputs = 3
        for block, count in enumerate(BLOCKS[depth], 1):
            outputs = min(32 * 2**block, 512)
            for index in range(1, count + 1):
                self.features.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(True)])
                self.names[len(self.features) - 1] = f"relu{block}_{index}"
                inputs = outputs
            self.features.append(nn.MaxPool2d(2))
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1), False)
        self.register_buffer("std", torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1), False)
        self.requires_grad_(False)

    def forward(self, image: Tensor, last: str = "relu5_1") -> dict[str, Tensor]:
        x, maps = (image - self.mean) / self.std, {}
        for index, module in enumerate(self.features):
            x = module(x)
            if index in self.names:
                maps[self.names[index]] = x
            if last in maps:
                break
        return maps


def gram(features: Tensor) -> Tensor:
    rows = features[0].flatten(1)
    return rows @ rows.T / rows.shape[1]


class TorchGatys:
    """The `reference` objective. Images come and go as height x width x 3 arrays."""

    def __init__(
        self,
        weights: Mapping[str, np.ndarray],
        content: np.ndarray,
        style: np.ndarray,
        channels_last: bool = False,
        device: str = "cpu",
    ) -> None:
        self.device = device
        self.layout = torch.channels_last if channels_last else torch.contiguous_format
        self.vgg = TorchVGG()
        self.vgg.load_state_dict({key: torch.tensor(value) for key, value in weights.items()})
        self.vgg.to(device, memory_format=self.layout)
        self.start = content
        self.content = self.vgg(self.tensor(content))[CONTENT_LAYER]
        maps = self.vgg(self.tensor(style))
        self.grams = {layer: gram(maps[layer]) for layer in STYLE_LAYERS}

    def tensor(self, image: np.ndarray) -> Tensor:
        return (
            torch.tensor(image, device=self.device)
            .permute(2, 0, 1)[None]
            .contiguous(memory_format=self.layout)
        )

    def terms(self, image: Tensor) -> dict[str, Tensor]:
        maps, mse = self.vgg(image), nn.functional.mse_loss
        terms = {f"content {CONTENT_LAYER}": mse(maps[CONTENT_LAYER], self.content)}
        for layer, target in self.grams.items():
            terms[f"style {layer}"] = 1e5 / len(target) ** 2 * mse(gram(maps[layer]), target)
        return terms

    def loss(self, image: np.ndarray) -> float:
        return float(sum(self.terms(self.tensor(image)).values()))

    def gradient(self, image: np.ndarray) -> np.ndarray:
        tensor = self.tensor(image).requires_grad_()
        sum(self.terms(tensor).values()).backward()
        return tensor.grad[0].permute(1, 2, 0).numpy()

    def optimize(self, evaluations: int) -> np.ndarray:
        """L-BFGS with PyTorch's defaults, from the content. The result is not clipped."""
        pixels = torch.tensor(self.start, requires_grad=True)
        optimizer = torch.optim.LBFGS(
            [pixels], max_iter=evaluations, max_eval=evaluations, tolerance_grad=0
        )

        def closure() -> Tensor:
            optimizer.zero_grad()
            image = pixels.permute(2, 0, 1)[None].contiguous(memory_format=self.layout)
            loss = sum(self.terms(image).values())
            loss.backward()
            return loss

        optimizer.step(closure)
        return pixels.detach().numpy()
