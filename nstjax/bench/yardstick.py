"""Has an entry paint its pairs, times it, and scores the pictures."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

import jax
import numpy as np

from nstjax.bench import measures
from nstjax.bench.entries import Entry, FolderEntry, MethodEntry
from nstjax.bench.options import CompareOptions, Metric
from nstjax.bench.pairs import Pair, diagonal
from nstjax.bench.records import Record, Scored
from nstjax.errors import DivergenceError, InputError
from nstjax.files.lpips import HOW_TO_GET_HEADS, installed_heads
from nstjax.jobs.studio import environment
from nstjax.metrics.intervals import Estimate
from nstjax.picture import to_bytes, to_float
from nstjax.runtime.devices import current_device
from nstjax.runtime.memory import peak_bytes

_log = logging.getLogger(__name__)


class Painted(NamedTuple):
    """`scores` are those that needed the painter. `losses` are by step."""

    pair: Pair
    seed: int
    rgb: np.ndarray
    scores: dict[str, float]
    losses: dict[int, float]


class Yardstick:
    """Loads every network at once, so that a missing one is refused before any painting."""

    def __init__(self, options: CompareOptions) -> None:
        self.options, self._metrics = options, _metrics_of(options)
        wanted = set(self._metrics)
        self._measures: list[measures.Measure] = []
        if "resnet" in wanted:
            self._measures.append(measures.resnet_distances(options.resnet))
        if "vgg" in wanted:
            self._measures.append(measures.vgg_distances(options.encoder, options.size))
        if "ssim" in wanted:
            self._measures.append(measures.Ssim())
        if wanted & {"lpips", "artfid"}:
            self._measures.append(measures.Perceived(options.lpips, options.encoder))
        if wanted & {"sifid", "artfid"}:
            self._measures.append(inceptions := measures.Inceptions(options.extractor))
        self._inceptions = inceptions if "artfid" in wanted else None
        self._probes = _probes_of(wanted, options)

    @property
    def protocols(self) -> dict[str, dict[str, Any]]:
        """By the score's name."""
        found = {k: x for measure in self._measures for k, x in measure.protocols.items()}
        if self._inceptions:
            formula = "(1 + LPIPS) (1 + FID to the styles); compares with no published ArtFID"
            found["artfid"] = {"artfid": formula} | found["lpips"] | self._inceptions.network
        found |= {k: x for probe in self._probes for k, x in probe.protocols.items()}
        device = {"device": current_device().device_kind}
        found["seconds"] = {
            "seconds": "for a picture, once compiled and with the style read"
        } | device
        found["first_seconds"] = {"first_seconds": "to load, compile and paint the first"} | device
        found["megabytes"] = {
            "megabytes": "most that painting a picture adds, once compiled"
        } | device
        view = {"size": self.options.size, "square": self.options.square}
        return {name: protocol | view for name, protocol in found.items()}

    def judge(
        self,
        entry: Entry,
        pairs: Sequence[Pair],
        seeds: Sequence[int],
        keep: Callable[[Painted], None] = lambda painted: None,
    ) -> Record:
        """`keep` sees each picture, as it would be saved. A folder's have no seeds."""
        totals: dict[str, Estimate] = {}
        if isinstance(entry, FolderEntry):
            stream = (Painted(pair, 0, entry.result(pair), {}, {}) for pair in pairs)
        else:
            stream = self._painted(entry, pairs, seeds, totals)  # type: ignore[assignment]
        pictures, pooled = [], []
        for painted in stream:
            pair, rgb = painted.pair, to_float(to_bytes(painted.rgb))
            with jax.default_matmul_precision("float32"):  # So that no score depends on the device.
                scores = {k: x for measure in self._measures for k, x in measure(rgb, pair).items()}
            if bad := [name for name, value in scores.items() if not np.isfinite(value)]:
                raise DivergenceError(f"{pair.name}: its {bad[0]} is not finite")
            names = {"photo": pair.photo.name, "style": pair.style.name}
            pictures.append(
                Scored(**names, key=pair.key, seed=painted.seed, scores=scores | painted.scores)
            )
            pooled += [np.asarray(self._inceptions.pooled(rgb))] if self._inceptions else []
            keep(painted._replace(rgb=rgb))
        if self._inceptions and len(pictures) > 1:
            styles = {x.digest: self._inceptions.pooled(x.rgb) for x in {p.style for p in pairs}}
            totals["artfid"] = measures.artfid(
                np.stack(pooled),
                np.stack([styles[picture.key[1]] for picture in pictures]),
                np.array([picture.scores["lpips"] for picture in pictures]),
                np.array([picture.key[0] for picture in pictures]),
            )
        return Record(
            entry=entry.identity,
            protocols=self.protocols,
            pictures=pictures,
            totals=totals,
            made_with=environment(),
        )

    def _painted(
        self,
        entry: MethodEntry,
        pairs: Sequence[Pair],
        seeds: Sequence[int],
        totals: dict[str, Estimate],
    ) -> Iterator[Painted]:
        probed, shapes = set(diagonal(pairs)), set()
        for seed in seeds:
            began = time.perf_counter()
            brush = entry.brush(seed)
            for pair in pairs:
                photo, style = pair.photo.rgb, pair.style
                if (shape := (photo.shape, style.rgb.shape)) not in shapes:
                    brush(photo, style)  # Compiles.
                    shapes.add(shape)
                    totals.setdefault("first_seconds", Estimate(time.perf_counter() - began))
                if "megabytes" not in totals:
                    totals["megabytes"] = Estimate(peak_bytes(brush, photo, style) / 1e6)
                brush.read(style)
                began = time.perf_counter()
                rgb = brush(photo, style)
                scores, losses = {"seconds": time.perf_counter() - began}, brush.losses
                for probe in self._probes if pair in probed else ():
                    scores |= probe(brush, rgb, pair)
                yield Painted(pair, seed, rgb, scores, losses)


def _metrics_of(options: CompareOptions) -> tuple[str, ...]:
    if options.metrics or options.lpips or installed_heads():
        return options.metrics or get_args(Metric)
    if options.rank_by == "lpips":
        raise InputError(f"--rank-by lpips: needs its calibrated heads: {HOW_TO_GET_HEADS}")
    _log.warning("leaving out LPIPS and ArtFID, which need their heads: %s", HOW_TO_GET_HEADS)
    return tuple(name for name in get_args(Metric) if name not in ("lpips", "artfid"))


def _probes_of(wanted: set[str], options: CompareOptions) -> list[Any]:
    if not wanted & {"noise", "warping"}:
        return []
    from nstjax.bench import probes  # The other scores need not wait for PyAV and OpenCV.

    chosen: list[Any] = [probes.Noise()] if "noise" in wanted else []
    if "warping" in wanted and options.video:
        return [*chosen, probes.Footage(Path(options.video), options.size, options.square)]
    return [*chosen, probes.Pan()] if "warping" in wanted else chosen
