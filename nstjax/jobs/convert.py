"""`nstjax import`: a PyTorch checkpoint becomes a model file."""

from pathlib import Path

from nstjax.errors import InputError
from nstjax.files.model import Header, Style
from nstjax.files.recipe import Fingerprint
from nstjax.files.tensors import check_tensors, read_tensors
from nstjax.jobs.models import save
from nstjax.methods import find_method
from nstjax.methods.feedforward import pytorch_layouts
from nstjax.methods.feedforward.model import Model
from nstjax.methods.feedforward.storage import from_tensors, tensor_shapes


def import_model(
    checkpoint: str | Path,
    output: str | Path | None = None,
    *,
    overwrite: bool = False,
    terms: str | None = None,
) -> Model:
    """The layout is told from the names of the arrays. No code in the file runs."""
    checkpoint = Path(checkpoint)
    if output and checkpoint.exists() and Path(output).exists() and checkpoint.samefile(output):
        raise InputError(f"{output}: is also the input; choose another output")
    theirs, _ = read_tensors(checkpoint)
    layout = next((one for one in pytorch_layouts.LAYOUTS if one.marker in theirs), None)
    if layout is None:
        known = " or ".join(one.origin for one in pytorch_layouts.LAYOUTS)
        raise InputError(f"{checkpoint}: not a state dict of {known}")
    designs = find_method(layout.method).training().design
    design = designs().changed(layout.design(theirs))
    styles = () if design.network(1).reads_styles else (Style(name=checkpoint.stem),)
    shapes = tensor_shapes(design, len(styles))

    theirs = {name: x for name, x in theirs.items() if not layout.redundant.search(name)}
    names = {ours: layout.name_of(ours) for ours in shapes}
    wanted = {names[ours]: pytorch_layouts.their_shape(shape) for ours, shape in shapes.items()}
    check_tensors(theirs, wanted, f"{checkpoint}: not a state dict of {layout.origin}")
    ours = layout.rescale({name: pytorch_layouts.ours(theirs[names[name]]) for name in shapes})

    card = {"imported": layout.origin, "sha256": Fingerprint.of(checkpoint).sha256, "terms": terms}
    header = Header(method=layout.method, config=design.model_dump(), styles=styles, card=card)
    model = from_tensors(header, ours, designs, str(checkpoint))
    if output:
        save(model, output, overwrite=overwrite)
    return model
