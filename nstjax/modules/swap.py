"""The networks that replace patches of features by the style's: Style Swap and Avatar-Net."""

import functools

import jax.numpy as jnp
from jax import Array

from nstjax.modules import frame
from nstjax.modules.any_style import (
    StyleCode,
    adain,
    blended,
    mean_and_deviation,
    per_image,
    style_code,
    toward,
    whitening,
)
from nstjax.modules.autoencoder import AutoencoderNet, Decoder, encoder_of
from nstjax.ops.conv import Padding
from nstjax.ops.patches import swap_patches
from nstjax.ops.whitening import affine, truncated_power
from nstjax.vgg_layout import tap


class StyleSwapNet(AutoencoderNet):
    """Chen and Schmidt (2016), with the inverse network. Patches lie wholly inside each picture."""

    patch: int = 3
    patch_stride: int = 1
    padding: Padding = "zeros"
    batch_norm: bool = True

    @property
    def reach(self) -> int:
        return super().reach + self.patch * self.multiple

    def setup(self) -> None:
        self.encoder = encoder_of(self.backbone)
        self.decoder = Decoder(self.backbone, self.level, self.padding, self.batch_norm)

    def encode(self, styles: Array) -> StyleCode:
        return exemplar_code(self.features(styles))

    def swapped(self, x: Array, code: StyleCode) -> Array:
        votes = _inside(x, self.patch // 2)
        swapped = _swap(_padded(x, self.patch, "edge"), votes, code, self.patch, self.patch_stride)
        return toward(x, swapped, code.strength)

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        return self.decoder(self.swapped(self.features(images), code))


class AvatarNet(AutoencoderNet):
    """Sheng and others (2018): a swap between whitened features, and AdaIN inside the decoder."""

    patch: int = 5
    patch_stride: int = 1
    alpha: float = 0.8
    ridge: float = 0.0

    @property
    def multiple(self) -> int:
        """Padding is then either absent or as wide as a patch's margin."""
        return super().multiple * max(self.patch // 2, 1)

    @property
    def reach(self) -> int:
        return super().reach + self.patch * super().multiple + 3

    def setup(self) -> None:
        self.encoder = encoder_of(self.backbone)
        self.decoder = Decoder(self.backbone, self.level, last_side=7)

    def encode(self, styles: Array) -> StyleCode:
        features = self._levels(styles)
        x = features[tap(self.level)]
        own = frame.measure(x, covariance=True)
        white = affine(x, own.mean, whitening(own.variance, self.ridge), 0 * own.mean)
        exemplar = {
            "map": _padded(white, self.patch, "zeros"),
            "weights": _padded(frame.weights_of(x)[..., None], self.patch, "edge")[..., 0],
        }
        statistics = {"mean": own.mean, "root": truncated_power(own.variance, 0.5)}
        return style_code(statistics | self._fusion(features), exemplar)

    def __call__(self, images: Array, code: StyleCode, keys: Array) -> Array:
        features = self._levels(images)
        x = features[tap(self.level)]
        own, zero = frame.measure(x, covariance=True), 0 * code.statistics["mean"]
        white = affine(x, own.mean, whitening(own.variance, self.ridge), zero)
        padded = _padded(white, self.patch, "reflect")
        swapped = _swap(padded, _inside(x, 0), code, self.patch, self.patch_stride)
        mixed = white + self.alpha * (swapped - white)
        decorated = affine(mixed, zero, code.statistics["root"], code.statistics["mean"])
        # The decoder cannot do without its fusion, so a lower strength fuses towards the content.
        fusion = {
            name: toward(start, code.statistics[name], code.strength)
            for name, start in self._fusion(features).items()
        }
        return self._decode(toward(x, decorated, code.strength), fusion)

    def reconstruct(self, features: dict[str, Array], level: int) -> Array:
        return self._decode(features[tap(level)], self._fusion(features))

    def _levels(self, images: Array) -> dict[str, Array]:
        return self.encoder(images, [tap(level) for level in range(1, self.level + 1)])

    def _fusion(self, features: dict[str, Array]) -> dict[str, Array]:
        levels = range(1, self.level)
        return {f"fusion{k}": jnp.stack(mean_and_deviation(features[tap(k)]), 1) for k in levels}

    def _decode(self, x: Array, statistics: dict[str, Array]) -> Array:
        def fuse(level: int, x: Array) -> Array:
            mean, deviation = statistics[f"fusion{level}"].swapaxes(0, 1)
            return adain(x, mean, deviation, jnp.ones(1))

        return self.decoder(x, fuse)


def exemplar_code(features: Array) -> StyleCode:
    return style_code({}, {"map": features, "weights": frame.weights_of(features)})


def _swap(padded: Array, votes: Array, code: StyleCode, side: int, stride: int) -> Array:
    def one(x: Array, style: dict[str, Array]) -> Array:
        return swap_patches(x, votes, style["map"], style["weights"], side, stride)

    return blended(functools.partial(per_image, one, padded), code)


def _padded(x: Array, side: int, padding: Padding) -> Array:
    both = (side // 2, side // 2)
    x = frame.mended(x, side // 2, padding)
    return jnp.pad(x, ((0, 0), both, both, (0, 0)), "constant" if padding == "zeros" else padding)


def _inside(x: Array, margin: int) -> Array:
    """Which cells are at least `margin` from the picture's edges."""
    rows, columns = (
        (jnp.arange(length) >= margin) & (jnp.arange(length) < end - margin)
        for length, end in zip(x.shape[1:3], frame.size_of(x), strict=True)
    )
    return (rows[:, None] & columns).astype(jnp.float32)
