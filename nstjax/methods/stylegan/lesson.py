"""The trainer's plan: a step of the critic, at times its penalty, and one of the generator."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from nstjax.losses import adversarial
from nstjax.methods.stylegan.options import GanOptions
from nstjax.methods.stylegan.schedule import Period, periods
from nstjax.modules import untuned
from nstjax.modules.stylegan import Critic
from nstjax.modules.stylegan.generator import layers_at, random_noise
from nstjax.modules.stylegan.layers import blend
from nstjax.ops import resample
from nstjax.ops.augment import augment
from nstjax.train.optimizers import make_optimizer, restarting
from nstjax.train.plan import Batch, Groups, Phase, Plan, Stage, Terms, Tree

GENERATOR, CRITIC = "generator", "critic"

_SECOND_BETA = 0.99
_DRIFT = 1e-3  # Keeps WGAN's scores near zero.
_STEPS_BETWEEN_ADAPTING = 4
_Z, _NOISE, _MIXING, _FLIP, _BLEND, _FOR_REAL, _FOR_FAKE = range(7)


@dataclasses.dataclass(frozen=True)
class GanLesson:
    """`start` has the weights of any group that does not start at random."""

    options: GanOptions
    start: Groups = dataclasses.field(default_factory=dict)

    def plan(self) -> Plan:
        options, schedule = self.options, periods(self.options)
        stages = [self._stage(period) for period in schedule]
        if (last := schedule[-1]).fade_steps:  # The long rest of the run need not blend.
            stages.append(
                self._stage(last._replace(start=last.start + last.fade_steps, fade_steps=0))
            )
        # Adam starts anew as each fade begins and ends.
        rates = {p.start + steps: p.rate_factor for p in schedule for steps in (0, p.fade_steps)}
        lazy = options.loss == "logistic" and options.penalty_every > 1
        share = options.penalty_every / (options.penalty_every + 1) if lazy else 1.0
        optimizers = {
            GENERATOR: restarting(make_optimizer(options, _SECOND_BETA), rates),
            CRITIC: restarting(make_optimizer(options, _SECOND_BETA, share), rates),
        }
        averaging = (GENERATOR,), self._kept
        return Plan(self._init, optimizers, stages, self.start, *averaging, _watched, options.dials)

    def _stage(self, period: Period) -> Stage:
        options, game = self.options, _Game(self.options, period)
        phases = [Phase((CRITIC,), game.critic_loss, adjust=game.adapt)]
        if options.loss == "logistic" and options.penalty and options.penalty_every > 1:
            phases.append(Phase((CRITIC,), game.r1_loss, lambda n: n % options.penalty_every == 0))
        phases.append(Phase((GENERATOR,), game.generator_loss))
        return Stage(period.start, period.size, phases, period.batches)

    def _init(self, key: Array, start: Groups) -> tuple[Groups, Tree]:
        options, (for_generator, for_critic) = self.options, jax.random.split(key)
        blank = jnp.zeros((1, options.size, options.size, options.shape.colors))
        with untuned():
            critic = Critic(options.shape).init(for_critic, blank)["params"]
        params = {GENERATOR: options.variables(for_generator, 0)["params"], CRITIC: critic}
        counters = ("chance", "signs", "count", "sign")
        return params | start, {name: jnp.zeros(()) for name in counters}

    def _kept(self, step: Array) -> Array:
        options = self.options
        starts, seen, _, _, batches, _ = map(jnp.array, zip(*periods(options), strict=True))
        now = (step >= starts).sum() - 1
        batch = batches[now] * float(options.batch)
        half_life = jnp.float32(options.half_life)
        if options.average:
            so_far = seen[now] + (step - starts[now]) * batch
            half_life = jnp.clip(options.average * so_far, 1e-3, half_life)
        return 0.5 ** (batch / half_life)


def _watched(buffers: Tree) -> Terms:
    return {"augmented": buffers["chance"], "real sign": buffers["sign"]}


@dataclasses.dataclass(frozen=True)
class _Game:
    """The losses at one size. All chance comes from each example's own key."""

    options: GanOptions
    period: Period

    def critic_loss(
        self, params: Groups, buffers: Tree, constants: Tree, batch: Batch
    ) -> tuple[Terms, Tree]:
        options = self.options
        real, fake = self._real(batch), self._fake(params, batch)
        seen = [
            self._seen(x, buffers, batch, use) for x, use in ((real, _FOR_REAL), (fake, _FOR_FAKE))
        ]
        both = jnp.stack(seen, 1).reshape(-1, *real.shape[1:])
        of_real, of_fake = self._scores(params, batch, both, kinds=2).reshape(-1, 2).T
        buffers = buffers | {
            "signs": buffers["signs"] + jnp.sign(of_real).sum(),
            "count": buffers["count"] + len(real),
        }
        if options.loss == "logistic":
            terms = {"critic": adversarial.logistic(of_real) + adversarial.logistic(-of_fake)}
            if options.penalty and options.penalty_every == 1:
                terms |= self.r1_loss(params, buffers, constants, batch)[0]
            return terms, buffers
        share = jax.vmap(jax.random.uniform)(_keys(batch, _BLEND))[:, None, None, None]
        critic = functools.partial(self._judge, params, buffers, batch, _FOR_REAL)
        return {
            "critic": (of_fake - of_real).mean(),
            "penalty": batch.dials["penalty"]
            * adversarial.gradient_penalty(critic, blend(real, fake, share)),
            "drift": _DRIFT * jnp.square(of_real).mean(),
        }, buffers

    def r1_loss(
        self, params: Groups, buffers: Tree, constants: Tree, batch: Batch
    ) -> tuple[Terms, Tree]:
        critic = functools.partial(self._judge, params, buffers, batch, _FOR_REAL)
        weight = batch.dials["penalty"] * self.options.penalty_every
        return {"penalty": weight * adversarial.r1_penalty(critic, self._real(batch))}, buffers

    def generator_loss(
        self, params: Groups, buffers: Tree, constants: Tree, batch: Batch
    ) -> tuple[Terms, Tree]:
        scores = self._judge(params, buffers, batch, _FOR_FAKE, self._fake(params, batch))
        logistic = self.options.loss == "logistic"
        return {"generator": adversarial.logistic(scores) if logistic else -scores.mean()}, buffers

    def adapt(self, gradients: Groups, buffers: Tree) -> tuple[Groups, Tree]:
        """Augment more while the critic is too sure of the real pictures, and else less."""
        options, count = self.options, buffers["count"]
        sign = buffers["signs"] / count
        change = options.augment * jnp.sign(sign - options.augment_target) * count
        chance = jnp.clip(buffers["chance"] + change / options.augment_period, 0, 1)
        adapted = {"chance": chance, "signs": 0.0, "count": 0.0, "sign": sign}
        due = count >= _STEPS_BETWEEN_ADAPTING * self.period.batches * options.batch
        return gradients, {name: jnp.where(due, adapted[name], buffers[name]) for name in buffers}

    def _fade(self, batch: Batch) -> Array | None:
        start, steps = self.period.start, self.period.fade_steps
        return jnp.minimum((batch.step - start) / steps, 1) if steps else None

    def _real(self, batch: Batch) -> Array:
        images = as_trained(batch.images, self.options.grey)
        if self.options.flip:
            flipped = jax.vmap(jax.random.bernoulli)(_keys(batch, _FLIP))
            images = jnp.where(flipped[:, None, None, None], images[:, :, ::-1], images)
        if (fade := self._fade(batch)) is None:
            return images
        return blend(resample.repeat2x(resample.average_pool(images)), images, fade)

    def _fake(self, params: Groups, batch: Batch) -> Array:
        options, layers = self.options, layers_at(self.period.size)
        apply: Any = functools.partial(
            options.network(options.remat).apply, {"params": params[GENERATOR]}
        )
        z = jax.vmap(lambda key: jax.random.normal(key, (2, options.latent)))(_keys(batch, _Z))
        w = apply(z, method="map")
        cuts = jax.vmap(lambda key: crossover(key, layers, options.mixing))(_keys(batch, _MIXING))
        ws = jnp.where((np.arange(layers) < cuts[:, None])[..., None], w[:, :1], w[:, 1:])
        noise = jax.vmap(lambda key: random_noise(key, layers))(_keys(batch, _NOISE))
        noise = lax.optimization_barrier(noise)  # Else it is drawn again for every channel.
        return apply(ws, noise, self.period.size, self._fade(batch), method="synthesize")

    def _seen(self, images: Array, buffers: Tree, batch: Batch, use: int) -> Array:
        if not self.options.augment:
            return images
        return jax.vmap(augment, (0, 0, None))(images, _keys(batch, use), buffers["chance"])

    def _scores(self, params: Groups, batch: Batch, images: Array, kinds: int = 1) -> Any:
        critic = Critic(self.options.shape, remat=self.options.remat)
        return critic.apply({"params": params[CRITIC]}, images, self._fade(batch), kinds)

    def _judge(self, params: Groups, buffers: Tree, batch: Batch, use: int, images: Array) -> Array:
        return self._scores(params, batch, self._seen(images, buffers, batch, use))


def as_trained(images: Array, grey: bool) -> Array:
    """RGB from 0 to 1, as the networks see it."""
    return 2 * (images.mean(-1, keepdims=True) if grey else images) - 1


def crossover(key: Array, layers: int, chance: float) -> Array:
    """The first layer that takes the second w: with that chance any but the first, else none."""
    for_coin, for_layer = jax.random.split(key)
    cut = jax.random.randint(for_layer, (), 1, layers)
    return jnp.where(jax.random.uniform(for_coin) < chance, cut, layers)


def _keys(batch: Batch, use: int) -> Array:
    return jax.vmap(jax.random.fold_in, (0, None))(batch.keys, use)
