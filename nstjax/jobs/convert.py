"""`nstjax import`: PyTorch checkpoints, and StyleGAN's pickles, become a model file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nstjax.errors import InputError
from nstjax.files.hub import Tensors
from nstjax.files.model import Header, Style
from nstjax.files.recipe import Fingerprint
from nstjax.files.tensors import PYTORCH_SUFFIXES, check_tensors, read_tensors
from nstjax.jobs.models import save
from nstjax.methods import find_method
from nstjax.methods.anystyle import pytorch_layouts as any_style
from nstjax.methods.feedforward import pytorch_layouts
from nstjax.methods.feedforward.options import Design
from nstjax.methods.storage import from_tensors, tensor_shapes
from nstjax.methods.stylegan import official


def import_model(
    checkpoint: str | Path | Sequence[str | Path],
    output: str | Path | None = None,
    *,
    overwrite: bool = False,
    terms: str | None = None,
    method: str | None = None,
) -> Any:
    """Of a file, or of all the files of a model, or their folder. No code in them runs.

    The layout is told from the names of the arrays.
    """
    given = [checkpoint] if isinstance(checkpoint, str | Path) else checkpoint
    paths = [path for one in given for path in _expanded(Path(one))]
    if output and Path(output).exists() and any(path.samefile(output) for path in paths):
        raise InputError(f"{output}: is also the input; choose another output")
    is_pickle = len(paths) == 1 and paths[0].suffix.lower() == ".pkl"
    files = {str(path): {} if is_pickle else read_tensors(path)[0] for path in paths}

    first, styles = files[str(paths[0])], ()
    layout = next((one for one in pytorch_layouts.LAYOUTS if one.marker in first), None)
    design: Any
    if is_pickle:
        if method not in (None, "stylegan"):
            raise InputError(f"--method {method}: a .pkl file is a model of stylegan")
        method, origin, terms = "stylegan", official.ORIGIN, terms or official.TERMS
        design, ours = official.read_official(paths[0])
    elif layout and len(files) == 1:
        if method not in (None, layout.method):
            raise InputError(f"--method {method}: {paths[0]} is a model of {layout.method}")
        method, origin = layout.method, layout.origin
        design = find_method(method).training().design().changed(layout.design(first))
        styles = () if design.network(1).reads_styles else (Style(name=paths[0].stem),)  # type: ignore[assignment]
        ours = _renamed(layout, first, design, len(styles), paths[0])
    else:
        (method, fields, ours), origin = any_style.converted(files, method), any_style.ORIGIN
        design = find_method(method).training().design().changed(fields)

    checksums = " ".join(Fingerprint.of(path).sha256 for path in paths)
    card = {"imported": origin, "sha256": checksums, "terms": terms}
    header = Header(method=method, config=design.model_dump(mode="json"), styles=styles, card=card)
    model = from_tensors(header, ours, type(design), ", ".join(files))
    if output:
        save(model, output, overwrite=overwrite)
    return model


def _expanded(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (found := sorted(p for p in path.iterdir() if p.suffix.lower() in PYTORCH_SUFFIXES)):
        raise InputError(f"{path}: holds no PyTorch files")
    return found


def _renamed(
    layout: pytorch_layouts.Layout, theirs: Tensors, design: Design, styles: int, path: Path
) -> Tensors:
    shapes = tensor_shapes(design, styles)
    theirs = {name: x for name, x in theirs.items() if not layout.redundant.search(name)}
    names = {ours: layout.name_of(ours) for ours in shapes}
    wanted = {names[ours]: pytorch_layouts.their_shape(shape) for ours, shape in shapes.items()}
    check_tensors(theirs, wanted, f"{path}: not a state dict of {layout.origin}")
    return layout.rescale({name: pytorch_layouts.ours(theirs[names[name]]) for name in shapes})
