"""The two ways to train a network of any style: on pairs, and by restoring pictures."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import jax.numpy as jnp
from jax import Array

from nstjax.errors import InputError
from nstjax.losses import palette_distance, total_variation
from nstjax.methods.anystyle.backbone import is_encoder, own_parts, with_backbone
from nstjax.methods.feedforward.lesson import GENERATOR, Constants, Lesson, variables_of
from nstjax.methods.feedforward.objective import Perceptual, feature_distance
from nstjax.modules.any_style import StyleCode
from nstjax.options import flag
from nstjax.train.plan import Batch, Groups, Phase, Plan, Terms, Tree
from nstjax.vgg_layout import tap

Encode = Callable[[Tree, Constants, Batch], StyleCode]


def pair_plan(
    lesson: Lesson,
    frozen: Callable[[tuple[str, ...]], bool] = is_encoder,
    encode: Encode | None = None,
    extra: Any = None,
) -> Plan:
    """Each photo is painted in the style of its painting, under the perceptual loss."""
    check_sizes(lesson)

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        variables, perceptual, styles = (
            variables_of(params, buffers),
            constants.perceptual,
            paintings(batch),
        )
        if encode:
            code = encode(variables, constants, batch)
        else:
            code = lesson.network.apply(variables, styles, method="encode")  # type: ignore[assignment]
        painted, buffers = lesson.paint(params, buffers, batch, code)
        perceptual = perceptual.aimed_at(perceptual.encoder(styles, perceptual.style_weights))
        return pair_terms(lesson, perceptual, painted, batch), buffers

    constants = pair_constants(lesson, extra)
    return lesson.plan(Phase((GENERATOR,), loss), constants=constants, frozen=frozen)


def pair_terms(
    lesson: Lesson, aimed: Perceptual, painted: Array, batch: Batch, wanted: Any = None
) -> Terms:
    terms, _ = aimed.terms(painted, batch.images, None, (), wanted)
    if lesson.options.palette_weight:
        terms["palette"] = batch.dials["palette_weight"] * palette_distance(
            painted, paintings(batch)
        )
    return terms


def pair_constants(lesson: Lesson, extra: Any = None) -> Constants:
    names = {"softening", "plain_weight", "standard_content", "standard_floor"}
    fields = lesson.options.model_dump(include=names)
    return Constants(lesson.start, dataclasses.replace(lesson.perceptual, **fields), extra)


def judged_pair_plan(lesson: Lesson) -> Plan:
    return pair_plan(with_backbone(lesson)[0])


def restoring_plan(
    lesson: Lesson,
    levels: Sequence[int],
    compared: Sequence[int] = (),
    more: Callable[[Array, Array], Array] | None = None,
) -> Plan:
    """The decoder of each level restores photos, and any paintings, from their features.

    The results' features are compared at that level, or at those in `compared`. `more` makes
    further features to decode, out of the photos' and the paintings'.
    """
    check_sizes(lesson)
    options, taps = lesson.options, [tap(level) for level in (*levels, *compared)]
    if lesson.sampler.paintings and options.style_size != options.size:
        raise InputError(
            "--style-size: paintings are restored beside photos, and need their --size"
        )

    def loss(
        params: Groups, buffers: Tree, constants: Constants, batch: Batch
    ) -> tuple[Terms, Tree]:
        images, encoder, dials = batch.images, constants.extra, batch.dials
        if batch.paintings and batch.paintings.images.shape == images.shape:
            images = jnp.concatenate([images, batch.paintings.images])
        features, terms = encoder(images, taps), {}
        changed: Any = {}
        if more and len(images) > len(batch.images):
            features = {
                n: jnp.concatenate([x, more(*jnp.split(x, 2))]) for n, x in features.items()
            }
        for level in levels:
            restored, changed = lesson.network.apply(
                variables_of(params, buffers),
                features,
                level,
                method="reconstruct",
                mutable=["batch_stats"],
            )
            errors = restored[: len(images)] - images
            terms[f"pixels {level}"] = dials["pixel_weight"] * jnp.square(errors).mean()
            for name, x in encoder(restored, [tap(n) for n in compared or [level]]).items():
                error = feature_distance(x, features[name], options.relative)
                terms[f"features {name}"] = dials["content_weight"] * error
            if options.tv_weight:
                terms[f"total variation {level}"] = dials["tv_weight"] * total_variation(restored)
        return terms, buffers | {"network": buffers["network"] | changed}

    own = own_parts(lesson.start, options.shape).encoder.frozen(taps)
    constants = Constants(lesson.start, None, own)  # type: ignore[arg-type]
    return lesson.plan(Phase((GENERATOR,), loss), constants=constants, frozen=is_encoder)


def started(lesson: Lesson) -> Lesson:
    """With the backbone in its start, for a plan that has no use for a judge."""
    own = dataclasses.replace(lesson, options=lesson.options.changed({"judge": "encoder"}))
    return dataclasses.replace(lesson, start=with_backbone(own)[0].start)


def paintings(batch: Batch) -> Array:
    assert batch.paintings
    return batch.paintings.images


def check_sizes(lesson: Lesson) -> None:
    options, multiple = lesson.options, lesson.network.multiple
    for name in ("size", "style_size", *["small_size"][: options.small_steps]):
        if (side := getattr(options, name)) % multiple or side < 32:
            raise InputError(f"{flag(name)} {side}: must divide by {multiple}, and be at least 32")
