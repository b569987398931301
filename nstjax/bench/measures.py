"""The scores of one picture against its photo and its style. Each states its protocol."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import jax
import numpy as np
from jax import Array

from nstjax.bench.pairs import Pair
from nstjax.files import hub
from nstjax.files.inception import load_inception
from nstjax.files.lpips import load_lpips
from nstjax.files.resnet import load_resnet
from nstjax.files.vgg import load_vgg
from nstjax.losses.lpips import Lpips
from nstjax.metrics.distances import Gaussian, moments_of
from nstjax.metrics.intervals import Estimate, jackknife
from nstjax.metrics.similarity import cosine_distance, ssim
from nstjax.modules import Encoder
from nstjax.modules.inception import Inception
from nstjax.modules.resnet import ResNet
from nstjax.ops.statistics import moments
from nstjax.picture import to_bytes

_PHOTOS_KEPT, _STYLES_KEPT = 8, 64
_VGG_LAYERS = "relu1_1", "relu2_1", "relu3_1", "relu4_1"
_RESNET_LAYERS = "stem", "layer1", "layer2", "layer3"
_TUNED_FROM = 256  # At smaller sides, compiling the tuned convolution takes longer than it saves.
_INCEPTION_SIDE = 299


class Measure(Protocol):
    protocols: dict[str, dict[str, Any]]

    def __call__(self, painted: np.ndarray, pair: Pair) -> dict[str, float]: ...


class Summary(NamedTuple):
    content: list[Array]
    moments: dict[str, tuple[Array, Array]]


class Distances:
    """To the content and to the style, in one network's features."""

    def __init__(
        self,
        name: str,
        features: Callable[[np.ndarray], dict[str, Array]],
        network: dict[str, Any],
        content_layers: tuple[str, ...],
        style_layers: tuple[str, ...],
    ) -> None:
        self._features, self._content_layers = features, content_layers
        self._photo = functools.lru_cache(_PHOTOS_KEPT)(lambda photo: self.summary(photo.rgb))
        self._style = functools.lru_cache(_STYLES_KEPT)(lambda style: self.targets(style.rgb))
        self._unpainted: dict[tuple[str, str], float] = {}
        content = {"content": "1 - cosine of centred features", "content_layers": content_layers}
        style = {"style": "Frechet distance / the style's variance", "style_layers": style_layers}
        overall = {"overall": "hypot(content, style / the photo's own style distance)"}
        self.protocols = {
            f"overall_{name}": overall | content | style | network,
            f"content_{name}": content | network,
            f"style_{name}": style | network,
        }

    def __call__(self, painted: np.ndarray, pair: Pair) -> dict[str, float]:
        own, photo = self.summary(painted), self._photo(pair.photo)
        content = np.mean([*map(cosine_distance, own.content, photo.content)])
        style = style_distance(own, self._style(pair.style))
        if pair.key not in self._unpainted:
            self._unpainted[pair.key] = style_distance(photo, self._style(pair.style))
        # A photo may be its own style, and then leaves no gap to close.
        overall = np.hypot(content, style / max(self._unpainted[pair.key], 1e-2))
        return dict(zip(self.protocols, map(float, (overall, content, style)), strict=True))

    def summary(self, rgb: np.ndarray) -> Summary:
        return _summarised(self._features(rgb), self._content_layers)

    def targets(self, rgb: np.ndarray) -> dict[str, Gaussian]:
        """In float64, which tells the directions that a small map does not span from the rest."""
        maps = jax.device_get(self._features(rgb)).items()
        return {name: Gaussian.of(*moments_of(x.reshape(-1, x.shape[-1]))) for name, x in maps}


def style_distance(own: Summary, targets: dict[str, Gaussian]) -> float:
    shares = [x.distance(*own.moments[name]) / (x.variance + 1e-6) for name, x in targets.items()]
    return float(np.mean(shares))


def vgg_distances(source: str | Path, size: int) -> Distances:
    encoder = _vgg(source, size).frozen(_VGG_LAYERS)
    network = {
        "network": f"VGG-{encoder.network.depth}",
        "network_sha256": hub.tree_checksum(encoder.variables["params"]),
    }
    features = functools.partial(_vgg_features, encoder)
    return Distances("vgg", features, network, _VGG_LAYERS[-1:], _VGG_LAYERS)


def resnet_distances(source: str | Path) -> Distances:
    variables, checksum = load_resnet(source)
    features = functools.partial(_resnet_features, jax.device_put(variables))
    network = {"network": "ResNet-50", "network_sha256": checksum}
    return Distances("resnet", features, network, _RESNET_LAYERS[1:], _RESNET_LAYERS)


class Ssim:
    def __init__(self) -> None:
        self.protocols = {"ssim": {"ssim": "with the photo, in 8-bit grey, over flat 7x7 windows"}}

    def __call__(self, painted: np.ndarray, pair: Pair) -> dict[str, float]:
        return {"ssim": ssim(to_bytes(painted), to_bytes(pair.photo.rgb))}


class Perceived:
    """LPIPS to the photo."""

    def __init__(self, heads: str | Path | None, encoder: str | Path) -> None:
        self._lpips = lpips = load_lpips(heads, encoder)
        self._photo = functools.lru_cache(1)(lambda photo: _lpips_features(lpips, photo.rgb))
        self.protocols = {
            "lpips": {
                "lpips": "VGG-16, channels equal" if heads == "equal" else "0.1, on VGG-16",
                "lpips_sha256": hub.tree_checksum((lpips.heads, lpips.encoder.variables["params"])),
            }
        }

    def __call__(self, painted: np.ndarray, pair: Pair) -> dict[str, float]:
        own = _lpips_features(self._lpips, painted)
        return {"lpips": float(_lpips_between(self._lpips, own, self._photo(pair.photo)))}


class Inceptions:
    """The single-image FID to the style, and the FID of whole sets that ArtFID needs."""

    def __init__(self, source: str | Path) -> None:
        weights = load_inception(source)
        given = weights.network, jax.device_put(weights.variables)
        self.pooled = functools.partial(_pooled_features, *given)
        self._early = functools.partial(_early_features, *given)
        self._style = functools.lru_cache(_STYLES_KEPT)(
            lambda style: Gaussian.of(*moments_of(np.asarray(self._early(style.rgb))))
        )
        self.network: dict[str, Any] = weights.protocol
        sifid = "to the style, in the first block's 64 channels, at the pictures' size"
        self.protocols = {"sifid": {"sifid": sifid} | self.network}

    def __call__(self, painted: np.ndarray, pair: Pair) -> dict[str, float]:
        own = moments_of(np.asarray(self._early(painted)))
        return {"sifid": self._style(pair.style).distance(*own)}


def artfid(
    painted: np.ndarray, styles: np.ndarray, lpips: np.ndarray, photos: np.ndarray
) -> Estimate:
    """Each has a row for every picture: its features, its style's, its LPIPS and its photo."""

    def score(kept: np.ndarray) -> float:
        fid = Gaussian.of_rows(styles[kept]).distance(*moments_of(painted[kept]))
        return float((1 + lpips[kept].mean()) * (1 + fid))

    parts = [kept for photo in np.unique(photos) if (kept := photos != photo).sum() > 1]
    return jackknife(score(np.arange(len(photos))), [score(kept) for kept in parts])


def _vgg(source: str | Path, size: int) -> Encoder:
    return load_vgg(source).configured(tuned=size > _TUNED_FROM)


@functools.partial(jax.jit, static_argnums=1)
def _summarised(maps: dict[str, Array], content_layers: tuple[str, ...]) -> Summary:
    means = {name: moments(x).mean for name, x in maps.items()}
    centred = {name: x - means[name] for name, x in maps.items()}
    unbiased = {name: 1 + 1 / max(x[..., 0].size - 1, 1) for name, x in maps.items()}
    spreads = {name: (means[name], moments(x).gram * unbiased[name]) for name, x in centred.items()}
    return Summary([centred[name] for name in content_layers], spreads)


@jax.jit
def _vgg_features(encoder: Encoder, rgb: Array) -> dict[str, Array]:
    return encoder(rgb[None], _VGG_LAYERS)


@jax.jit
def _resnet_features(variables: Any, rgb: Array) -> Any:
    return ResNet().apply(variables, rgb[None])


@jax.jit
def _lpips_features(lpips: Lpips, rgb: Array) -> list[Array]:
    return lpips.features(rgb[None])


@jax.jit
def _lpips_between(lpips: Lpips, own: list[Array], photo: list[Array]) -> Array:
    return lpips.between(own, photo)[0]


@functools.partial(jax.jit, static_argnums=0)
def _pooled_features(network: Inception, variables: Any, rgb: Array) -> Any:
    return network.apply(variables, network.prepared(rgb[None], _INCEPTION_SIDE))[0]


@functools.partial(jax.jit, static_argnums=0)
def _early_features(network: Inception, variables: Any, rgb: Array) -> Array:
    maps: Any = network.apply(variables, 2 * rgb[None] - 1, early=True)
    return maps.reshape(-1, maps.shape[-1])
