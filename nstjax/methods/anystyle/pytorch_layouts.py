"""How the AdaIN, WCT, linear-transform and MCCNet checkpoints name and scale their arrays.

A model comes as several files: encoders, decoders and, for the last two, the module between.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.files.hub import Tensors
from nstjax.files.tensors import check_tensors
from nstjax.modules.any_style import predictor_gain
from nstjax.modules.layers import output_gain
from nstjax.vgg_layout import Backbone, tap

ORIGIN = "AdaIN, WCT, the linear transform or MCCNet"
_VGG = Backbone()
_MARKERS = {"snet.fc.weight": "linear", "MCCN.fc.weight": "mccnet"}

Conv = tuple[np.ndarray, np.ndarray]


def converted(
    files: Mapping[str, Tensors], method: str | None
) -> tuple[str, dict[str, Any], Tensors]:
    """The method, its design and its arrays, from state dicts by the names of their files."""
    modules = {name: _MARKERS[key] for name in files for key in _MARKERS if key in files[name]}
    stacks = {name: _convs(name, state) for name, state in files.items() if name not in modules}
    encoders = {name: convs for name, convs in stacks.items() if convs[0][0].shape[:2] == (1, 1)}
    decoders: dict[int, list[Conv]] = {}
    for name, convs in stacks.items():
        if name not in encoders and decoders.setdefault(_level(name, convs), convs) is not convs:
            raise InputError(f"{name}: is a second decoder from {tap(_level(name, convs))}")
    if not encoders or not decoders or len(modules) > 1:
        raise InputError(
            f"{', '.join(files)}: a model of {ORIGIN} needs its encoder's and its decoders' files, "
            "and at most one of a module between them"
        )

    like_adain = list(decoders) == [4] and not any("invertor" in name for name in files)
    between = next(iter(modules.values()), None)
    method = method or between or ("adain" if like_adain else "wct")
    level = max(decoders)
    fits = {
        "adain": list(decoders) == [4] and not between,
        "wct": not between,
        "linear": len(decoders) == 1 and level in (3, 4) and between == method,
        "mccnet": list(decoders) == [4] and between == method,
    }
    if not fits.get(method):
        raise InputError(f"--method {method}: {', '.join(files)} are not the files of such a model")
    ours = dict(_encoder(encoders, level))
    for own, convs in decoders.items():
        ours |= _decoder(f"decoder_{own}" if method == "wct" else "decoder", own, convs)
    design: dict[str, Any] = {"decoders": sorted(decoders, reverse=True)} if method == "wct" else {}
    for name in modules:
        read = _matrices if method == "linear" else _correlation
        design, ours = {"level": level}, ours | dict(read(name, files[name], _VGG.channels(level)))
    return method, design, ours


def _convs(name: str, state: Tensors) -> list[Conv]:
    """In the order of their numbers: "5.weight" in a Sequential, or else "conv5.weight"."""
    stems = {key.rpartition(".")[0] for key in state}
    numbers = {stem: stem.removeprefix("conv") for stem in stems}
    keys = {f"{stem}.{leaf}" for stem in stems for leaf in ("weight", "bias")}
    if not (
        state
        and keys == set(state)
        and all(n.isdecimal() and state[f"{s}.weight"].ndim == 4 for s, n in numbers.items())
    ):
        raise InputError(f"{name}: not a state dict of any network that nstjax imports")
    return [_conv(state, stem) for stem in sorted(stems, key=lambda stem: int(numbers[stem]))]


def _conv(state: Tensors, stem: str) -> Conv:
    return state[f"{stem}.weight"].transpose(2, 3, 1, 0), state[f"{stem}.bias"]


def _level(name: str, convs: list[Conv]) -> int:
    levels = {len(_VGG.up_to(tap(level))): level for level in range(1, 6)}
    if len(convs) not in levels or convs[-1][1].shape != (3,):
        raise InputError(f"{name}: is neither VGG-19 nor a decoder that mirrors it")
    return levels[len(convs)]


def _named(path: str, conv: Conv) -> Tensors:
    return {f"params/{path}/kernel": conv[0], f"params/{path}/bias": conv[1]}


def _encoder(encoders: Mapping[str, list[Conv]], level: int) -> Iterator[tuple[str, np.ndarray]]:
    """WCT's encoders are each the start of the next, so the deepest stands for all."""
    deepest = max(encoders, key=lambda name: len(encoders[name]))
    (colors, *convs), layers = encoders[deepest], _VGG.up_to(tap(level))
    if len(convs) < len(layers):
        raise InputError(f"{deepest}: ends before {tap(level)}, where a decoder begins")
    for name, other in encoders.items():
        for own, kept in zip(other, encoders[deepest], strict=False):
            if not all(map(np.array_equal, own, kept)):
                raise InputError(f"{name}: is not the start of the encoder in {deepest}")
    yield "input/encoder/matrix", colors[0][0, 0]
    yield "input/encoder/offset", colors[1]
    for layer, conv in zip(layers, convs, strict=False):
        yield from _named(f"encoder/{layer.conv}", conv).items()


def _decoder(path: str, level: int, convs: list[Conv]) -> Tensors:
    (kernel, bias), gain = convs[-1], output_gain(3, _VGG.width)
    ours = _named(f"{path}/last/conv", (kernel / gain, (bias - 0.5) / gain))
    for layer, conv in zip(_VGG.up_to(tap(level))[:0:-1], convs, strict=False):
        ours |= _named(f"{path}/{layer.conv}", conv)
    return ours


def _matrices(name: str, state: Tensors, channels: int) -> Iterator[tuple[str, np.ndarray]]:
    rank, widths = 32, (channels, channels // 2, channels // 4, 32)
    shapes: dict[str, tuple[int, ...]] = {
        "compress": (rank, channels, 1, 1),
        "unzip": (channels, rank, 1, 1),
    }
    for net in ("cnet", "snet"):
        shapes |= {f"{net}.convs.{2 * n}": (widths[n + 1], widths[n], 3, 3) for n in range(3)}
        shapes[f"{net}.fc"] = (rank**2, rank**2)
    wanted = {f"{stem}.weight": shape for stem, shape in shapes.items()}
    wanted |= {f"{stem}.bias": shape[:1] for stem, shape in shapes.items()}
    check_tensors(state, wanted, f"{name}: not the linear transform for that decoder")

    for stem in ("compress", "unzip"):
        kernel, bias = _conv(state, stem)
        yield from _named(stem, (kernel[0, 0], bias)).items()
    for net, ours in (("cnet", "content_matrix"), ("snet", "style_matrix")):
        for n in range(3):
            yield from _named(f"{ours}/conv{n + 1}", _conv(state, f"{net}.convs.{2 * n}")).items()
        matrix = state[f"{net}.fc.weight"].T / predictor_gain(rank**2)
        yield f"params/{ours}/predictor/matrix", matrix
        yield f"params/{ours}/predictor/base", state[f"{net}.fc.bias"].reshape(rank, rank)


def _correlation(name: str, state: Tensors, channels: int) -> Iterator[tuple[str, np.ndarray]]:
    """The authors' `h` is stored, and never used."""
    convs, wanted = ("f", "g", "h", "out_conv"), dict[str, tuple[int, ...]]()
    wanted |= {f"MCCN.{stem}.weight": (channels, channels, 1, 1) for stem in convs}
    wanted |= {f"MCCN.{stem}.bias": (channels,) for stem in (*convs, "fc")}
    check_tensors(state, wanted | {"MCCN.fc.weight": (channels,) * 2}, f"{name}: not MCCNet's")

    for stem, ours in (("f", "content/"), ("g", "style_"), ("fc", "mix/"), ("out_conv", "out/")):
        kernel = state[f"MCCN.{stem}.weight"].reshape(channels, channels)
        yield f"params/correlation/{ours}kernel", kernel.T
        yield f"params/correlation/{ours}bias", state[f"MCCN.{stem}.bias"]
