"""The authors' pickles. The Python source in them is never run: only their arrays are used."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from nstjax.errors import InputError
from nstjax.files import pickles
from nstjax.files.hub import Tensors
from nstjax.methods.stylegan.options import GanDesign
from nstjax.modules.stylegan.generator import layers_at, side_of

ORIGIN = "NVlabs/stylegan"
TERMS = "The networks that NVIDIA released are CC BY-NC 4.0: not for commercial use."

_STAND_INS = {"dnnlib.tflib.network.Network": pickles.Inert, "dnnlib.util.EasyDict": pickles.Mapped}
_FUSED_FROM = 128
# Switches that change the arithmetic, and that no shape would give away.
_AS_PUBLISHED = {
    "label_size": 0,
    "mapping_lrmul": 0.01,
    "mapping_nonlinearity": "lrelu",
    "nonlinearity": "lrelu",
    "normalize_latents": True,
    "use_wscale": True,
}


def read_official(path: Path) -> tuple[GanDesign, Tensors]:
    """Of the averaged generator, which is the last of the file's networks."""
    with pickles.refusing(path, "a pickle of the first StyleGAN"):
        stored = pickles.read_pickle(path, _STAND_INS)
        state = (stored[-1] if isinstance(stored, tuple | list) else stored).state
        if state["version"] not in (2, 3) or state["build_func_name"] != "G_style":
            raise ValueError(f"it holds {state['build_func_name']}, of version {state['version']}")
        parts = (state, *(state["components"][name].state for name in ("mapping", "synthesis")))
        arrays = {name: pickles.as_array(x) for part in parts for name, x in part["variables"]}
        switches = state["static_kwargs"]
        design = _design(switches, path)
        return design, _renamed(arrays, design, switches.get("fused_scale", "auto"))


def _design(switches: dict[str, Any], path: Path) -> GanDesign:
    adain, blur = switches.get("use_styles", True), switches.get("blur_filter", [1, 2, 1])
    expected = _AS_PUBLISHED | {"use_instance_norm": adain, "use_pixel_norm": not adain}
    found = {"use_instance_norm": True, "use_pixel_norm": False} | switches
    odd = [name for name, value in expected.items() if found.get(name, value) != value]
    if odd := odd + ["blur_filter"] * bool(blur and list(blur) != [1, 2, 1]):
        raise InputError(f"{path}: nstjax has no generator with {odd[0]}={found[odd[0]]!r}")
    fields = {
        "size": switches.get("resolution", 1024),
        "width": switches.get("fmap_base", 8192) // 16,
        "widest": switches.get("fmap_max", 512),
        "latent": switches.get("dlatent_size", 512),
        "mapping_layers": switches.get("mapping_layers", 8),
        "grey": switches.get("num_channels", 3) == 1,
        "blur": bool(blur),
        "adain": adain,
        "constant": switches.get("const_input_layer", True),
        "noise": switches.get("use_noise", True),
    }
    return GanDesign(**fields)


def _renamed(theirs: Tensors, design: GanDesign, fused: bool | str) -> Tensors:
    top = math.log2(design.size)
    ours = {"state/mean_w": theirs["dlatent_avg"], "state/level": np.array(top - theirs["lod"])}

    def take(name: str, scope: str) -> None:
        kernel = theirs[f"{scope}/weight"]
        ours[f"params/{name}/kernel"] = kernel.reshape(kernel.shape[-2:])
        ours[f"params/{name}/bias"] = theirs[f"{scope}/bias"]

    for index in range(design.mapping_layers):
        take(f"mapping/dense{index}", f"Dense{index}")
    for side in design.shape.sizes:
        take(f"synthesis/image{side}", f"ToRGB_lod{round(top - math.log2(side))}")
    for index in range(layers_at(design.size)):
        side, name = side_of(index), f"synthesis/layer{index}"
        first = "Const" if design.constant else "Dense"
        scope = (
            f"{side}x{side}/" + ((first, "Conv") if side == 4 else ("Conv0_up", "Conv1"))[index % 2]
        )
        if index:
            # Their fused upsampling is a transposed convolution, which mirrors its kernel.
            mirrored = index % 2 == 0 and (side >= _FUSED_FROM if fused == "auto" else fused)
            kernel = theirs[f"{scope}/weight"]
            ours[f"params/{name}/conv/kernel"] = kernel[::-1, ::-1] if mirrored else kernel
        elif design.constant:
            ours[f"params/{name}/constant"] = theirs[f"{scope}/const"][0].transpose(1, 2, 0)
        else:
            kernel = theirs[f"{scope}/weight"].reshape(design.latent, -1, 16)
            ours[f"params/{name}/dense/kernel"] = kernel.swapaxes(1, 2).reshape(design.latent, -1)
        ours[f"params/{name}/bias"] = theirs[f"{scope}/bias"]
        if design.adain:
            take(f"{name}/style", f"{scope}/StyleMod")
        if design.noise:
            ours[f"params/{name}/noise"] = theirs[f"{scope}/Noise/weight"]
        noise = theirs[f"noise{index}"][0, 0] if design.noise else np.zeros((side, side))
        ours[f"noise/layer{index}"] = noise
    return ours
