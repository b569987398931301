"""Johnson's method as one would write it in plain PyTorch: the peer for tests and timings."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from experiments.peers.pytorch_gatys import TorchVGG

STYLE_LAYERS = ("relu1_2", "relu2_2", "relu3_3", "relu4_3")


def _conv(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, side, stride, side // 2, padding_mode="reflect")
    return nn.ModuleDict({"conv2d": conv})


def _norm(channels: int) -> nn.Module:
    return nn.InstanceNorm2d(channels, affine=True)


class TorchJohnson(nn.ModuleDict):
    """Has the state dict of the network in pytorch/examples. Pixels run from 0 to 255."""

    def __init__(self, width: int = 32) -> None:
        one, two, four = width, 2 * width, 4 * width
        convs = {
            "conv1": _conv(3, one, 9),
            "conv2": _conv(one, two, stride=2),
            "conv3": _conv(two, four, stride=2),
            "deconv1": _conv(four, two),
            "deconv2": _conv(two, one),
            "deconv3": _conv(one, 3, 9),
        }
        norms = {f"in{n}": _norm(c) for n, c in enumerate((one, two, four, two, one), 1)}
        blocks = {
            f"res{n}": nn.ModuleDict(
                {f"conv{k}": _conv(four, four) for k in (1, 2)}
                | {f"in{k}": _norm(four) for k in (1, 2)}
            )
            for n in range(1, 6)
        }
        super().__init__(convs | norms | blocks)

    def forward(self, x: Tensor) -> Tensor:
        for n in (1, 2, 3):
            x = self[f"in{n}"](self[f"conv{n}"].conv2d(x)).relu_()
        for n in range(1, 6):
            block = self[f"res{n}"]
            x = x + block.in2(block.conv2.conv2d(block.in1(block.conv1.conv2d(x)).relu_()))
        for n in (1, 2):
            x = functional.interpolate(x, scale_factor=2.0)
            x = self[f"in{n + 3}"](self[f"deconv{n}"].conv2d(x)).relu_()
        return self["deconv3"].conv2d(x)


def seeded_johnson(width: int = 32) -> TorchJohnson:
    """Untrained, but with every parameter in play and results that spread around mid-grey."""
    torch.manual_seed(0)
    network = TorchJohnson(width)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.2 * torch.randn_like(parameter) * (parameter.ndim == 1)
        network["deconv3"].conv2d.weight *= 40
        network["deconv3"].conv2d.bias += 128
    return network


def to_torch(images: np.ndarray, layout: torch.memory_format = torch.contiguous_format) -> Tensor:
    return (255 * torch.tensor(images)).permute(0, 3, 1, 2).contiguous(memory_format=layout)


def from_torch(images: Tensor) -> np.ndarray:
    return (images.detach().permute(0, 2, 3, 1).float().numpy(force=True) / 255).clip(0, 1)


class TorchTrainer:
    """The example's loss and Adam, without its waste: the content stops at the layer it needs."""

    def __init__(
        self,
        network: TorchJohnson,
        vgg: Mapping[str, np.ndarray],
        style: np.ndarray,
        layout: torch.memory_format = torch.contiguous_format,
        device: str = "cpu",
    ) -> None:
        self.vgg, self.layout, self.device = TorchVGG(), layout, device
        self.vgg.load_state_dict({key: torch.tensor(value) for key, value in vgg.items()})
        self.vgg.to(device, memory_format=layout)
        self.network = network.to(device, memory_format=layout)
        self.optimizer = torch.optim.Adam(network.parameters(), 1e-3)
        features = self.vgg(to_torch(style[None], layout).to(device) / 255, STYLE_LAYERS[-1])
        self.targets = {layer: _gram(features[layer]) for layer in STYLE_LAYERS}

    def placed(self, images: np.ndarray) -> Tensor:
        x = torch.from_numpy(images).to(self.device).permute(0, 3, 1, 2)
        return (255 * x).contiguous(memory_format=self.layout)

    def loss(self, x: Tensor) -> Tensor:
        features = self.vgg(self.network(x) / 255, STYLE_LAYERS[-1])
        wanted = self.vgg(x / 255, "relu2_2")["relu2_2"]
        loss = 1e5 * functional.mse_loss(features["relu2_2"], wanted)
        for layer, target in self.targets.items():
            loss = loss + 1e10 * (_gram(features[layer]) - target).square().mean()
        return loss

    def step(self, images: np.ndarray) -> float:
        loss = self.loss(self.placed(images))
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        return loss.item()


def _gram(features: Tensor) -> Tensor:
    rows = features.flatten(2)
    return rows @ rows.transpose(1, 2) / rows[0].numel()
