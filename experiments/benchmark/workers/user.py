"""A user's Python process, which calls the library as the docs do."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from PIL import Image

import nstjax
from experiments.benchmark.rows import PAINTING, fitted
from experiments.benchmark.sides import ON_GPU, peak_gigabytes, seconds, serve, typical_seconds
from nstjax.cli.main import main
from nstjax.modules import untuned

_BATCH, _BATCH_SIZE = 3, (401, 299)


class User:
    def machine(self) -> dict:
        """The best rate of a large matrix product: in bfloat16 on a GPU."""
        side, dtype = (8192, jnp.bfloat16) if ON_GPU else (2048, jnp.float32)
        x, product = jax.random.normal(jax.random.key(0), (side, side), dtype), jax.jit(jnp.matmul)
        best = min(seconds(lambda: product(x, x).block_until_ready()) for _ in range(10))
        return {"rate": 2 * side**3 / best, "device": jax.devices()[0].device_kind}

    def stylize(self, **case: Any) -> dict:
        return {"seconds": seconds(_call(**case)), "gigabytes": peak_gigabytes()}

    def time_stylize(self, **case: Any) -> dict:
        return {"seconds": typical_seconds(_call(**case))}

    def load(self, method: str, content: str, styles: list, **_: Any) -> dict:
        """Its operations are counted as if every convolution were direct."""
        model = nstjax.load(method)
        batch = np.stack([np.roll(fitted(content, _BATCH_SIZE), n, 1) for n in range(_BATCH)])
        code, on_device = model.encode_style(styles[0]), jax.device_put(batch)
        self._paint = lambda: model(on_device, code).block_until_ready()
        painted, cpu = np.asarray(self._paint()), jax.devices("cpu")[0]
        with jax.default_device(cpu), untuned():
            arguments = jax.device_put((model.params, batch, code), cpu)
            plain = jax.jit(model.apply).lower(*arguments)
        found = {"operations": plain.cost_analysis()["flops"]}
        if ON_GPU:
            found["levels"] = 255 * float(
                abs(painted - np.asarray(plain.compile()(*arguments))).mean()
            )
        return found

    def time_model(self) -> dict:
        return {"seconds": typical_seconds(self._paint)}

    def run(self, words: list) -> dict:
        """What a command does, in this process."""

        def work() -> None:
            assert main(list(map(str, words))) == 0

        return {"seconds": seconds(work)}

    def time_frames(self, size: list[int], count: int) -> dict:
        """The default model alone, on frames in memory."""
        model, frame = nstjax.load("fast"), fitted(PAINTING, tuple(size))
        code = model.encode_style(PAINTING)
        np.asarray(model(frame, code))
        return {"seconds": count * typical_seconds(lambda: np.asarray(model(frame, code)), 3)}

    def time_loader(self, folder: str, batches: int) -> dict:
        from nstjax.train.data import Sampler
        from nstjax.train.options import TrainOptions
        from nstjax.train.sources import open_source

        sampler = Sampler(open_source(folder), TrainOptions())
        with sampler.batches(
            range(batches), lambda _: 256, lambda n: 10 * n + np.arange(10)
        ) as all_:
            return {"seconds": seconds(lambda: sum(1 for _ in all_))}


def _call(method: str, content: str, styles: list, options: dict) -> Callable[[], Any]:
    """The content is an array already, but for a sound."""
    given = content if content.endswith(".wav") else np.asarray(Image.open(content))
    return functools.partial(nstjax.stylize, given, styles, method=method, **options)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    serve(User())
