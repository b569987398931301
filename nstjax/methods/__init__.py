"""The table of methods. Listing them and their options for painting imports no JAX."""

from pathlib import Path

from nstjax.errors import InputError
from nstjax.files.model import model_file, read_header
from nstjax.methods import gatys
from nstjax.methods.base import Method
from nstjax.methods.networks import network_method

_ONE, _SEVERAL = "one style", "several styles"

METHODS = {
    method.name: method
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
    )
}
DEFAULT_METHOD = "gatys"
DEFAULT_PRESET = "default"


def find_method(name: str | None, weights: str | Path | None = None) -> Method:
    """Without a name: the method of the weights, or else the default."""
    if name is None:
        name = DEFAULT_METHOD if weights is None else read_header(model_file(weights)).method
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
