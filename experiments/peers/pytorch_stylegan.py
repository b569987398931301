"""StyleGAN in plain PyTorch, from the paper: the peer of the benchmark and of the tests.

Both networks take a flat dictionary of arrays, named and laid out as in nstjax's files.
"""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

PUBLISHED_FUSING = 128
"""From this side up, the authors merge a change of size into the convolution."""


class _Network(nn.Module):
    def __init__(self, arrays: Mapping[str, np.ndarray], fused_from: int, blurs: bool) -> None:
        super().__init__()
        self.fused_from, self.blurs, self.frozen = fused_from, blurs, False
        self.weights = nn.ParameterDict(
            {
                name: torch.tensor(np.transpose(x, (3, 2, 0, 1)) if x.ndim == 4 else x).contiguous()
                for name, x in arrays.items()
            }
        )
        line = torch.tensor([1.0, 2.0, 1.0]) / 4
        self.register_buffer("taps", torch.outer(line, line).repeat(2048, 1, 1, 1))

    def dense(self, x: Tensor, name: str, gain: float = 2**0.5, rate: float = 1.0) -> Tensor:
        kernel = self.weights[f"{name}/kernel"]
        y = x @ kernel * (gain * rate / math.sqrt(len(kernel)))
        return y + self.weights[f"{name}/bias"] * rate if f"{name}/bias" in self.weights else y

    def pointwise(self, x: Tensor, name: str, gain: float) -> Tensor:
        kernel = self.weights[f"{name}/kernel"]
        scaled = kernel.T[..., None, None] * (gain / math.sqrt(len(kernel)))
        return F.conv2d(x, scaled, self.weights[f"{name}/bias"])

    def kernel(self, name: str, fused: bool = False) -> Tensor:
        kernel = self.weights[f"{name}/conv/kernel"]
        if self.frozen:
            return kernel
        kernel = kernel * math.sqrt(2 / kernel[0].numel())
        if not fused:
            return kernel
        wide = F.pad(kernel, (1, 1, 1, 1))
        return wide[..., 1:, 1:] + wide[..., :-1, 1:] + wide[..., 1:, :-1] + wide[..., :-1, :-1]

    def blur(self, x: Tensor) -> Tensor:
        channels = int(x.shape[1])
        return F.conv2d(x, self.taps[:channels], padding=1, groups=channels) if self.blurs else x

    def per_channel(self, name: str) -> Tensor:
        return self.weights[name][:, None, None]


class Generator(_Network):
    def __init__(
        self,
        arrays: Mapping[str, np.ndarray],
        fused_from: int = PUBLISHED_FUSING,
        blurs: bool = True,
    ) -> None:
        super().__init__(arrays, fused_from, blurs)
        self.depth = sum(name.startswith("mapping") for name in arrays) // 2
        self.layers = len({name.split("/")[1] for name in arrays if "/layer" in name})

    def freeze(self) -> "Generator":
        """Scale and fuse the kernels once, as a program that only generates would."""
        for index in range(1, self.layers):
            name = f"synthesis/layer{index}"
            self.weights[f"{name}/conv/kernel"] = self._kernel_of(index).detach().contiguous()
        self.frozen = True
        return self

    def forward(self, z: Tensor, *noise: Tensor) -> Tensor:
        return self.synthesize([self.map(z)] * self.layers, noise)

    def map(self, z: Tensor) -> Tensor:
        w = _pixel_norm(z)
        for index in range(self.depth):
            w = F.leaky_relu(self.dense(w, f"mapping/dense{index}", rate=0.01), 0.2)
        return w

    def synthesize(
        self, ws: Sequence[Tensor], noise: Sequence[Tensor], fade: float = 1.0
    ) -> Tensor:
        """As many layers as there are ws."""
        maps = [self._first(ws[0])]
        for index, w in enumerate(ws):
            name, x = f"synthesis/layer{index}", maps[-1]
            if self._is_fused(index):
                x = self.blur(F.conv_transpose2d(x, self._kernel_of(index), stride=2, padding=1))
            elif index % 2:
                x = F.conv2d(x, self._kernel_of(index), padding=1)
            elif index:
                x = F.interpolate(x, scale_factor=2)
                x = self.blur(F.conv2d(x, self._kernel_of(index), padding=1))
            if f"{name}/noise" in self.weights:
                x = torch.addcmul(x, noise[index], self.per_channel(f"{name}/noise"))
            x = F.leaky_relu(x + self.per_channel(f"{name}/bias"), 0.2)
            maps = [*maps[-2 if fade < 1 else len(maps) :], self._styled(x, w, name)]
        image = self._image(maps[-1])
        if fade < 1:
            image = torch.lerp(F.interpolate(self._image(maps[-3]), scale_factor=2), image, fade)
        return image

    def _first(self, w: Tensor) -> Tensor:
        if "synthesis/layer0/constant" in self.weights:
            constant = self.weights["synthesis/layer0/constant"].permute(2, 0, 1)
            return constant.expand(len(w), -1, -1, -1)
        flat = self.dense(w, "synthesis/layer0/dense", 2**0.5 / 4)
        return flat.reshape(len(w), 4, 4, -1).permute(0, 3, 1, 2)

    def _styled(self, x: Tensor, w: Tensor, name: str) -> Tensor:
        if f"{name}/style/kernel" not in self.weights:
            return _pixel_norm(x)
        scale, shift = self.dense(w, f"{name}/style", 1)[..., None, None].chunk(2, 1)
        return torch.addcmul(shift, F.instance_norm(x, eps=1e-8), 1 + scale)

    def _image(self, x: Tensor) -> Tensor:
        return self.pointwise(x, f"synthesis/image{int(x.shape[-1])}", 1)

    def _is_fused(self, index: int) -> bool:
        return index > 0 and index % 2 == 0 and 4 << index // 2 >= self.fused_from

    def _kernel_of(self, index: int) -> Tensor:
        kernel = self.kernel(f"synthesis/layer{index}", self._is_fused(index))
        transposed = self._is_fused(index) and not self.frozen
        return kernel.flip(2, 3).transpose(0, 1) if transposed else kernel


class Critic(_Network):
    def __init__(
        self,
        arrays: Mapping[str, np.ndarray],
        fused_from: int = PUBLISHED_FUSING,
        blurs: bool = True,
    ) -> None:
        super().__init__(arrays, fused_from, blurs)

    def forward(self, images: Tensor, fade: float = 1.0) -> Tensor:
        size = side = images.shape[-1]
        x = self._features(images)
        while side > 4:
            x = self._ended(F.conv2d(x, self.kernel(f"keep{side}"), padding=1), f"keep{side}")
            x, name = self.blur(x), f"halve{side}"
            if side >= self.fused_from:
                x = F.conv2d(x, self.kernel(name, fused=True) / 4, stride=2, padding=1)
            else:
                x = F.avg_pool2d(F.conv2d(x, self.kernel(name), padding=1), 2)
            x = self._ended(x, name)
            if side == size and fade < 1:
                x = torch.lerp(self._features(F.avg_pool2d(images, 2)), x, fade)
            side //= 2
        group = min(4, len(x))
        spread = (x.reshape(group, -1, *x.shape[1:]).var(0, correction=0) + 1e-8).sqrt()
        x = torch.cat([x, spread.mean((1, 2, 3), keepdim=True).repeat(group, 1, 4, 4)], 1)
        x = self._ended(F.conv2d(x, self.kernel("keep4"), padding=1), "keep4")
        x = F.leaky_relu(self.dense(x.permute(0, 2, 3, 1).flatten(1), "dense"), 0.2)
        return self.dense(x, "score", 1)[:, 0]

    def _features(self, images: Tensor) -> Tensor:
        return F.leaky_relu(self.pointwise(images, f"image{images.shape[-1]}", 2**0.5), 0.2)

    def _ended(self, x: Tensor, name: str) -> Tensor:
        return F.leaky_relu(x + self.per_channel(f"{name}/bias"), 0.2)


def squared_slopes(critic: Critic, images: Tensor, fade: float = 1.0) -> Tensor:
    images = images.detach().requires_grad_()
    (slopes,) = torch.autograd.grad(critic(images, fade).sum(), images, create_graph=True)
    return slopes.square().sum((1, 2, 3))


class Trainer:
    """A step of the critic, with `r1` a pass of its penalty, and a step of the generator."""

    def __init__(
        self, generator: Generator, critic: Critic, layout: torch.memory_format, device: str = "cpu"
    ) -> None:
        self.generator, self.critic = (
            net.to(device, memory_format=layout) for net in (generator, critic)
        )
        self.device = device
        self.layout, self.average = layout, [p.detach().clone() for p in generator.parameters()]
        self.adams = {
            net: torch.optim.Adam(net.parameters(), 1e-3 * share, (0.0, 0.99**share), fused=True)
            for net, share in ((generator, 1.0), (critic, 16 / 17))
        }

    def step(self, images: np.ndarray, r1: bool) -> float:
        real = (
            torch.tensor(2 * images - 1, device=self.device)
            .permute(0, 3, 1, 2)
            .contiguous(memory_format=self.layout)
        )
        with torch.no_grad():
            fake = self._fake(len(real))
        loss = self._update(
            self.critic, F.softplus(self.critic(fake)) + F.softplus(-self.critic(real))
        )
        if r1:
            loss += self._update(self.critic, 16 * 5 * squared_slopes(self.critic, real))
        self.critic.requires_grad_(False)
        loss += self._update(self.generator, F.softplus(-self.critic(self._fake(len(real)))))
        self.critic.requires_grad_(True)
        with torch.no_grad():
            torch._foreach_lerp_(self.average, list(self.generator.parameters()), 0.002)
        return loss

    def _fake(self, count: int) -> Tensor:
        layers, cut = self.generator.layers, np.random.randint(1, self.generator.layers)
        draw = functools.partial(torch.randn, device=self.device)
        first, second = self.generator.map(draw(2 * count, 512)).chunk(2)
        noise = [draw(count, 1, 4 << n // 2, 4 << n // 2) for n in range(layers)]
        return self.generator.synthesize([first] * cut + [second] * (layers - cut), noise)

    def _update(self, network: nn.Module, losses: Tensor) -> float:
        network.zero_grad()
        losses.mean().backward()
        self.adams[network].step()
        return losses.mean().item()


def _pixel_norm(x: Tensor) -> Tensor:
    return x * torch.rsqrt(x.square().mean(1, keepdim=True) + 1e-8)
