"""The table of methods. Listing them and their options imports no JAX."""

from nstjax.errors import InputError
from nstjax.methods import gatys
from nstjax.methods.base import Method

METHODS = {method.name: method for method in (gatys.METHOD,)}
DEFAULT_METHOD = "gatys"
DEFAULT_PRESET = "default"


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"--method: choose from {', '.join(METHODS)}, not {name!r}")
    return METHODS[name]
