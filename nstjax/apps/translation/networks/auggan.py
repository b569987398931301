"""AugGAN's two generators (Huang and others, 2018): CycleGAN's, with branches that segment."""

import flax.linen as nn
from jax import Array

from nstjax.apps.translation.networks.blocks import ContentEncoder, Residual
from nstjax.modules import Conv
from nstjax.modules.generator import Code, Generator
from nstjax.modules.layers import ConvNorm, ToImage, Upsampling


class _Enlarger(nn.Module):
    width: int
    upsampling: Upsampling

    @nn.compact
    def __call__(self, x: Array) -> Array:
        for factor in (2, 1):
            x = ConvNorm(factor * self.width, upsampling=self.upsampling, affine=False)(x)
        return x


class _Translator(nn.Module):
    """The picture and, if there are classes, their logits. The two share all residual blocks."""

    width: int
    blocks: int
    classes: int
    upsampling: Upsampling

    @nn.compact
    def __call__(self, images: Array) -> tuple[Array, Array | None]:
        x = ContentEncoder(self.width, self.blocks // 3, 3)(images)
        for _ in range(self.blocks - self.blocks // 3):
            x = Residual()(x)
        picture = ToImage(7, bounded=True)(
            _Enlarger(self.width, self.upsampling, name="picture")(x)
        )
        if not self.classes:
            return picture, None
        return picture, Conv(self.classes, 1)(
            _Enlarger(self.width, self.upsampling, name="parts")(x)
        )


class AugGanNet(Generator):
    """It translates from domain 0 to 1, or in `reverse`."""

    width: int = 64
    blocks: int = 9
    classes: int = 0
    upsampling: Upsampling = "transposed"
    reverse: bool = False

    @property
    def multiple(self) -> int:
        return 4

    def setup(self) -> None:
        fields = self.width, self.blocks, self.classes, self.upsampling
        self.translators = [_Translator(*fields) for _ in range(2)]

    def touch(self, images: Array, keys: Array) -> Array:
        return self.out_of(self.out_of(images, 0)[0], 1)[0]

    def out_of(self, images: Array, domain: int) -> tuple[Array, Array | None]:
        return self.translators[domain](images)

    def __call__(self, images: Array, code: Code, keys: Array) -> Array:
        return self.out_of(images, self.reverse)[0]
