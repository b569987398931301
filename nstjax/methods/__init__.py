"""The table of methods. Listing them and their options for painting imports no JAX."""

import dataclasses
import functools
from pathlib import Path

from nstjax.errors import InputError
from nstjax.files.model import model_file, read_header
from nstjax.methods import gatys
from nstjax.methods.anystyle.options import AnyStyleControls, WctControls
from nstjax.methods.base import Method
from nstjax.methods.networks import generative_method, network_method

_ONE, _SEVERAL = "one style", "several styles"
_any_style = functools.partial(network_method, family="any style", controls=AnyStyleControls)

_REWRITE = "equals a PyTorch rewrite on seeded weights, and has the authors' parameter count"
_COUNT = "has the authors' parameter count; its trained model follows the style"
_TRAINED = "compared with no other code; its trained model follows the style"
_VERIFIED = {
    "gatys": "its loss and gradient equal PyTorch's, on real weights",
    "wct": "equals a PyTorch rewrite on the published weights",
    "stylegan": _REWRITE,
    **dict.fromkeys(("johnson", "msgnet", "adain", "linear", "mccnet"), _REWRITE),
    **dict.fromkeys(("texture-net", "texture-net-v2", "mgan", "cin", "diversified"), _COUNT),
    **dict.fromkeys(("style-swap", "avatar", "meta"), _COUNT),
    **dict.fromkeys(("stylebank", "fast", "din", "zmnet"), _TRAINED),
}

METHODS = {
    method.name: dataclasses.replace(method, verified=_VERIFIED[method.name])
    for method in (
        gatys.METHOD,
        network_method("johnson", _ONE, "a residual network; also super-resolution"),
        network_method("texture-net", _ONE, "a pyramid of scales with noise; also textures"),
        network_method(
            "texture-net-v2", _ONE, "instance norm, and results that vary with the seed"
        ),
        network_method("mgan", _ONE, "trained against a critic of feature patches"),
        network_method("cin", _SEVERAL, "a style is the scales and shifts of instance norms"),
        network_method("stylebank", _SEVERAL, "a style is a kernel inside an autoencoder"),
        network_method("diversified", _SEVERAL, "a selector picks the style; also textures"),
        network_method("msgnet", _SEVERAL, "features are matched to the style's Gram matrix"),
        _any_style("fast", summary="repaints with patches of the style; the default"),
        _any_style("adain", summary="matches the features' means and deviations"),
        _any_style(
            "wct", summary="matches their covariances, at five levels", controls=WctControls
        ),
        _any_style("style-swap", summary="swaps patches of features, and inverts them"),
        _any_style("avatar", summary="swaps whitened patches, and fuses several scales"),
        _any_style("din", summary="the style makes the convolutions that follow two norms"),
        _any_style("meta", summary="the style makes the kernels of a small network"),
        _any_style("zmnet", summary="a picture or an embedding makes every norm's weights"),
        _any_style("linear", summary="a learnt linear map of the features"),
        _any_style("mccnet", summary="a gain for each channel; trained to be steady on video"),
        generative_method(
            "stylegan", "draws new pictures like those that it was trained on", "ABCDEF"
        ),
    )
}
DEFAULT_METHOD = "fast"
DEFAULT_PRESET = "default"


def find_method(name: str | None, weights: str | Path | None = None) -> Method:
    """Without a name: the method of the weights, or else the default."""
    if name is None:
        name = DEFAULT_METHOD if weights is None else read_header(model_file(weights)).method
        if name not in METHODS:
            raise InputError(f"{weights}: is a model of {name!r}; name that file with --plugin")
    if name not in METHODS:
        raise InputError(f"--method: choose from {', '.join(METHODS)}, not {name!r}")
    return METHODS[name]


def find_model(source: str | Path) -> Path:
    """A method's bundled model by the method's name, or else a model file or a run's model."""
    bundled = {name: method.bundled for name, method in METHODS.items() if method.bundled}
    if isinstance(source, str) and source in bundled:
        return bundled[source]
    if not Path(source).exists():
        raise InputError(
            f"{source}: is no model file or run folder, nor one of {', '.join(bundled)}"
        )
    return model_file(source)
