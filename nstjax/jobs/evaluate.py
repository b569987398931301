"""The measures of a generator, and its attributes' directions."""

import dataclasses
import logging
import warnings
from pathlib import Path
from typing import Any

import jax.numpy as jnp

from nstjax.errors import InputError
from nstjax.files import hub
from nstjax.files.labels import Labels, read_labels
from nstjax.files.lpips import HOW_TO_GET_HEADS, installed_heads, load_lpips
from nstjax.files.model import Style
from nstjax.files.scores import Scores, write_scores
from nstjax.files.writing import check_free, file_id, free_name
from nstjax.jobs.generators import Weights, generator_file, open_generator
from nstjax.jobs.studio import environment
from nstjax.losses.lpips import Lpips
from nstjax.methods.storage import save_model
from nstjax.methods.stylegan import attributes
from nstjax.methods.stylegan.controls import AttributeOptions, EvaluateOptions
from nstjax.methods.stylegan.judge import Judge
from nstjax.methods.stylegan.model import GanModel
from nstjax.methods.stylegan.path_length import path_lengths
from nstjax.metrics import distances, paths
from nstjax.metrics.separability import entropies, separability
from nstjax.runtime.devices import find_devices
from nstjax.train.sources import PictureSource, open_source
from nstjax.train.spread import Spread

_log = logging.getLogger(__name__)
_PAPERS_SAMPLES = {"fid": 50_000, "path-length": 100_000, "separability": 200_000}
_SAMPLES_FOR_DIRECTIONS, _SAMPLES_FOR_EACH_DIMENSION = 20_000, 20


def evaluate_generator(
    weights: Weights = None,
    *,
    content: str | Path | None = None,
    labels: str | Path | None = None,
    output: str | Path | None = None,
    overwrite: bool = False,
    devices: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Scores:
    """Each score's value and protocol, by its name. `options` are the command's."""
    chosen = EvaluateOptions().changed(options, "evaluate")
    needs = {
        "fid": (content, "--content, the real pictures"),
        "kid": (content, "--content, the real pictures"),
        "path-length": (chosen.lpips or installed_heads(), f"LPIPS heads: {HOW_TO_GET_HEADS}"),
        "separability": (labels, "--labels, a folder of classes or a table"),
    }
    metrics = chosen.metrics or [name for name, (given, _) in needs.items() if given]
    for name in metrics or ["fid"]:
        if not needs[name][0]:
            raise InputError(f"--metrics {name}: needs {needs[name][1]}")
    _check_output(output, overwrite, weights, labels)
    source = open_source(content) if content and {"fid", "kid"} & set(metrics) else None
    table = read_labels(Path(labels)) if labels and "separability" in metrics else None
    used, model = find_devices(devices), open_generator(weights)
    spread = Spread(used, model.size, progress)
    judge = Judge(chosen, spread) if source else None
    lpips = load_lpips(chosen.lpips, chosen.encoder) if "path-length" in metrics else None

    scores: Scores = {}
    if source and judge:
        found = _distances(model, judge, source, chosen)
        scores |= {name: score for name, score in found.items() if name in metrics}
    if lpips:
        scores |= _path_lengths(model, lpips, spread, chosen)
    if table:
        scores |= _separabilities(model, table, spread, chosen, progress)
    if output:
        about = {"model": model.code_header.model, "made_with": environment()}
        write_scores(Path(output), overwrite, scores, **about)
    return scores


def find_directions(
    weights: Weights = None,
    *,
    labels: str | Path,
    output: str | Path | None = None,
    overwrite: bool = False,
    devices: int | None = None,
    progress: bool = False,
    **options: Any,
) -> GanModel:
    """The same model, with a direction in W for each attribute, beside any that it had."""
    chosen = AttributeOptions().changed(options, "directions")
    _check_output(output, overwrite, weights, labels)
    table, used, model = read_labels(Path(labels)), find_devices(devices), open_generator(weights)
    spread, count = Spread(used, model.size, progress), chosen.samples or _SAMPLES_FOR_DIRECTIONS
    verdicts, protocol = _verdicts(model, table, spread, chosen, count, progress)
    found = {table.attributes[n]: way for n, way in attributes.directions(verdicts).items()}
    if not found:
        raise InputError(f"{labels}: the model's pictures all get the same answers")
    if missing := [name for name in table.attributes if name not in found]:
        warnings.warn(f"no direction for {', '.join(missing)}: all pictures agree", stacklevel=2)
    ways: dict[str, Any] = model.directions | found
    changes = {
        "styles": tuple(Style(name=n) for n in ways),
        "card": model.card | {"directions": protocol},
    }
    header, codes = model.header.model_copy(update=changes), jnp.stack(list(ways.values()))
    model = dataclasses.replace(model, header=header, codes=codes)
    if output:
        save_model(model, free_name(Path(output), overwrite))
    return model


def _check_output(output: Any, overwrite: bool, weights: Weights, labels: Any) -> None:
    inputs = {file_id(Path(path)) for path in (generator_file(weights), labels) if path}
    if output:
        check_free(Path(output), overwrite, inputs)


def _distances(
    model: GanModel, judge: Judge, source: PictureSource, options: EvaluateOptions
) -> Scores:
    count = options.samples or _PAPERS_SAMPLES["fid"]
    _log.info(
        "Features of %d real pictures, then of %d generated", min(count, source.length), count
    )
    real = judge.real(source, count, model)
    fake = judge.generated(model, count, options.seed, options.mixed)
    protocol = judge.protocol(source, real, fake, model.size) | {"mixed": options.mixed}
    subsets = {"subset": min(distances.SUBSET_SIZE, real.count, fake.count)}
    return {
        "fid": {"value": distances.frechet_distance(real, fake), "protocol": protocol},
        "kid": {"value": distances.kernel_distance(real, fake), "protocol": protocol | subsets},
    }


def _path_lengths(
    model: GanModel, lpips: Lpips, spread: Spread, options: EvaluateOptions
) -> Scores:
    count = options.samples or _PAPERS_SAMPLES["path-length"]
    _log.info("Path lengths of %d pairs, four times", count)
    found = path_lengths(model, lpips, spread, count, options.seed, options.face_crop)
    protocol = {
        "distance": "VGG-16, channels equal" if options.lpips == "equal" else "LPIPS on VGG-16",
        "distance_sha256": hub.tree_checksum((lpips.heads, lpips.encoder.variables["params"])),
        "pairs": count,
        "step": paths.STEP,
        "face_crop": options.face_crop,
        "size": model.size,
    }
    return {
        f"path length, {space}, {part}": {"value": value, "protocol": protocol}
        for (space, part), value in found.items()
    }


def _separabilities(
    model: GanModel, labels: Labels, spread: Spread, options: EvaluateOptions, progress: bool
) -> Scores:
    count = options.samples or _PAPERS_SAMPLES["separability"]
    verdicts, protocol = _verdicts(model, labels, spread, options, count, progress)
    if count < (enough := _SAMPLES_FOR_EACH_DIMENSION * model.design.latent):
        warnings.warn(
            f"separability: with under {enough} samples a plane fits any labels", stacklevel=3
        )
    scores = {}
    for of_each_side, suffix in ((False, ""), (True, ", by side")):
        for space, points in (("z", verdicts.z), ("w", verdicts.w)):
            found = entropies(points, verdicts.logits, of_each_side)
            scores[f"separability, {space}{suffix}"] = {
                "value": separability(found),
                "entropies": dict(zip(labels.attributes, found, strict=True)),
                "protocol": protocol | {"by_side": of_each_side},
            }
        if None in found:
            warnings.warn(
                f"separability{suffix}: {found.count(None)} of {len(found)} attributes have the "
                "same answer in all samples kept, and so count as perfect",
                stacklevel=3,
            )
    return scores


def _verdicts(
    model: GanModel,
    labels: Labels,
    spread: Spread,
    options: AttributeOptions,
    count: int,
    progress: bool,
) -> tuple[attributes.Verdicts, dict[str, Any]]:
    steps, seed = options.classifier_steps, options.seed
    _log.info(
        "Training a classifier of %d attributes, to label %d pictures",
        len(labels.attributes),
        count,
    )
    classifier = attributes.train_classifier(labels, model, spread, steps, seed, progress)
    protocol = {
        "samples": count,
        "classifier_steps": steps,
        "balanced_accuracy": classifier.accuracy,
        "data": classifier.data,
    }
    return attributes.classify(classifier, model, spread, count, seed), protocol
