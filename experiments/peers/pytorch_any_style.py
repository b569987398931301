"""AdaIN, WCT, the linear transform and MCCNet in PyTorch, with the authors' checkpoints' keys."""

import itertools
from collections.abc import Mapping

import torch
from torch import Tensor, nn

WIDTHS = (64, 64, 0, 128, 128, 0, 256, 256, 256, 256, 0, 512, 512, 512, 512, 0, 512)  # 0 pools.
ENTRIES = {1: 1, 2: 4, 3: 7, 4: 12, 5: 17}  # Of WIDTHS, up to each level.
MODULES = {1: 4, 2: 11, 3: 18, 4: 31, 5: 44}


def encoder(level: int) -> nn.Sequential:
    layers, inputs = [nn.Conv2d(3, 3, 1)], 3
    for width in WIDTHS[: ENTRIES[level]]:
        layers += _conv(inputs, width) if width else [nn.MaxPool2d(2, ceil_mode=True)]
        inputs = width or inputs
    return nn.Sequential(*layers)


def decoder(level: int) -> nn.Sequential:
    layers, inputs = [], 3
    for width in WIDTHS[: ENTRIES[level]]:
        layers = (_conv(width, inputs) if width else [nn.Upsample(scale_factor=2)]) + layers
        inputs = width or inputs
    return nn.Sequential(*layers[:-1])


def _conv(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.ReflectionPad2d(1), nn.Conv2d(inputs, outputs, 3), nn.ReLU(inplace=True)]


def seeded(network: nn.Module, seed: int, last_gain: float = 1.0) -> nn.Module:
    """With weights that keep the size of the features. A decoder's small gain keeps it in range."""
    generator = torch.Generator().manual_seed(seed)
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.Linear)]
    for layer in layers:
        nn.init.kaiming_normal_(layer.weight, generator=generator)
        nn.init.normal_(layer.bias, 0.05, 0.05, generator=generator)
    if last_gain != 1:
        layers[-1].weight.data *= last_gain
        layers[-1].bias.data += 0.45
    return network


def _statistics(x: Tensor) -> tuple[Tensor, Tensor]:
    return x.mean((2, 3), keepdim=True), (x.var((2, 3), keepdim=True) + 1e-5).sqrt()


def _adain(x: Tensor, style: Tensor) -> Tensor:
    (own_mean, own_deviation), (mean, deviation) = _statistics(x), _statistics(style)
    return (x - own_mean) / own_deviation * deviation + mean


class Adain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = seeded(encoder(4), 0).requires_grad_(False)
        self.decoder = seeded(decoder(4), 1, 0.02)

    def files(self) -> dict[str, nn.Module]:
        return {"vgg_normalised": self.encoder, "decoder": self.decoder}

    def forward(self, content: Tensor, style: Tensor) -> Tensor:
        return self.decoder(_adain(self.encoder(content), self.encoder(style))).clamp(0, 1)

    def loss(self, content: Tensor, style: Tensor) -> Tensor:
        def levels(x: Tensor) -> list[Tensor]:
            ends = [MODULES[level] for level in range(1, 5)]
            return [x := self.encoder[a:b](x) for a, b in zip([0, *ends], ends, strict=False)]

        styles = levels(style)
        wanted = _adain(self.encoder(content), styles[-1])
        own = levels(self.decoder(wanted))
        pairs = zip(*(sum(map(_statistics, side), ()) for side in (own, styles)), strict=True)
        mse = nn.functional.mse_loss
        return mse(own[-1], wanted) + 10 * sum(mse(*pair) for pair in pairs)


def _power(x: Tensor, exponent: float) -> Tensor:
    values, axes = torch.linalg.eigh(x.cov())
    kept = values >= 1e-5
    return (axes[:, kept] * values[kept] ** exponent) @ axes[:, kept].T


class Wct(nn.Module):
    def __init__(self, levels: tuple[int, ...] = (5, 4, 3, 2, 1)) -> None:
        super().__init__()
        self.encoder = seeded(encoder(levels[0]), 0)
        self.decoders = nn.ModuleDict({str(n): seeded(decoder(n), n, 0.05) for n in levels})

    def files(self) -> dict[str, nn.Module]:
        decoders = {f"feature_invertor_conv{n}_1": net for n, net in self.decoders.items()}
        return {"vgg_normalised": self.encoder, **decoders}

    def forward(self, content: Tensor, style: Tensor) -> Tensor:
        styles, done = {}, 0
        for level in sorted(map(int, self.decoders)):  # One pass, where the authors make five.
            styles[level] = style = self.encoder[done : MODULES[level]](style)
            done = MODULES[level]
        for level, net in self.decoders.items():
            features = self.encoder[: MODULES[int(level)]](content)
            x, wanted = features[0].flatten(1), styles[int(level)][0].flatten(1)
            matrix = _power(wanted, 0.5) @ _power(x, -0.5)
            moved = matrix @ (x - x.mean(1, keepdim=True)) + wanted.mean(1, keepdim=True)
            content = net(torch.lerp(features, moved.reshape(features.shape), 0.6))
        return content.clamp(0, 1)


class _MatrixNet(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        widths = (channels, channels // 2, channels // 4, 32)
        convs = [nn.Conv2d(a, b, 3, padding=1) for a, b in itertools.pairwise(widths)]
        self.convs = nn.Sequential(convs[0], nn.ReLU(), convs[1], nn.ReLU(), convs[2])
        self.fc = nn.Linear(1024, 1024)

    def forward(self, x: Tensor) -> Tensor:
        rows = self.convs(x)[0].flatten(1)
        return self.fc((rows @ rows.T / rows.shape[1]).flatten()).reshape(32, 32)


class Linear(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder = seeded(encoder(3), 0), seeded(decoder(3), 1, 0.02)
        parts = {"snet": _MatrixNet(256), "cnet": _MatrixNet(256)}
        parts |= {"compress": nn.Conv2d(256, 32, 1), "unzip": nn.Conv2d(32, 256, 1)}
        self.matrices = seeded(nn.ModuleDict(parts), 2)

    def files(self) -> Mapping[str, nn.Module]:
        def numbered(network: nn.Module, first: int) -> nn.Module:
            convs = [layer for layer in network if isinstance(layer, nn.Conv2d)]
            return nn.ModuleDict({f"conv{n}": conv for n, conv in enumerate(convs, first)})

        outer = {"vgg_r31": numbered(self.encoder, 1), "dec_r31": numbered(self.decoder, 7)}
        return outer | {"r31": self.matrices}

    def forward(self, content: Tensor, style: Tensor) -> Tensor:
        x, wanted, parts = self.encoder(content), self.encoder(style), self.matrices
        x, mean = x - x.mean((2, 3), keepdim=True), wanted.mean((2, 3), keepdim=True)
        matrix = parts.snet(wanted - mean) @ parts.cnet(x)
        moved = torch.einsum("ij,bjhw->bihw", matrix, parts.compress(x))
        return self.decoder(parts.unzip(moved) + mean).clamp(0, 1)


def _standard(x: Tensor) -> Tensor:
    mean, deviation = _statistics(x)
    return (x - mean) / deviation


class Mcc(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(2)
        self.encoder, self.decoder = seeded(encoder(5), 0), seeded(decoder(4), 1, 0.02)
        self.parts = nn.ModuleDict({n: nn.Conv2d(512, 512, 1) for n in ("f", "g", "h", "out_conv")})
        self.parts["fc"] = nn.Linear(512, 512)
        self.parts.fc.weight.data *= 0.01  # Some ratios are in the thousands.

    def files(self) -> Mapping[str, nn.Module]:
        module = nn.ModuleDict({"MCCN": self.parts})
        return {"vgg_normalised": self.encoder, "decoder": self.decoder, "mcc_module": module}

    def levels(self, x: Tensor) -> list[Tensor]:
        return [x := self.encoder[a:b](x) for a, b in itertools.pairwise([0, *MODULES.values()])]

    def transfer(self, content: Tensor, style: Tensor) -> Tensor:
        x, wanted = (self.encoder[: MODULES[4]](images) for images in (content, style))
        u = self.parts.g(_standard(wanted))
        gains = self.parts.fc(u.square().sum((2, 3)) / u.sum((2, 3)))
        return self.decoder(
            x + self.parts.out_conv(self.parts.f(_standard(x)) * gains[..., None, None])
        )

    def forward(self, content: Tensor, style: Tensor) -> Tensor:
        return self.transfer(content, style).clamp(0, 1)
