"""ResNet-50 (He et al., 2016) up to its third stage, under torchvision's names."""

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

_BLOCKS = 3, 4, 6
_MEAN, _STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ResNet(nn.Module):
    """Maps RGB from 0 to 1 to the stem's and each stage's features. Batch norms are folded in."""

    @nn.compact
    def __call__(self, images: Array) -> dict[str, Array]:
        x = (images - jnp.array(_MEAN)) / jnp.array(_STD)
        features = {"stem": nn.relu(self._conv(x, "conv1", 64, 7, 2))}
        x = nn.max_pool(features["stem"], (3, 3), (2, 2), ((1, 1), (1, 1)))
        for stage, blocks in enumerate(_BLOCKS, 1):
            width = 32 << stage
            for block in range(blocks):
                name, stride = f"layer{stage}.{block}.", 2 if stage > 1 and not block else 1
                y = nn.relu(self._conv(x, name + "conv1", width))
                y = nn.relu(self._conv(y, name + "conv2", width, 3, stride))
                if not block:
                    x = self._conv(x, name + "downsample.0", 4 * width, 1, stride)
                x = nn.relu(x + self._conv(y, name + "conv3", 4 * width))
            features[f"layer{stage}"] = x
        return features

    @nn.nowrap
    def _conv(self, x: Array, name: str, width: int, side: int = 1, stride: int = 1) -> Array:
        return nn.Conv(width, (side, side), stride, side // 2, precision="highest", name=name)(x)
