"""`nstjax evaluate`: the scores of one entry, or of a generator."""

from pathlib import Path
from typing import Any

from nstjax.bench.entries import read_entry
from nstjax.bench.options import CompareOptions, is_generator
from nstjax.bench.pairs import read_pairs
from nstjax.bench.records import interval
from nstjax.bench.yardstick import Yardstick
from nstjax.errors import InputError
from nstjax.files.reading import Source, is_path
from nstjax.files.scores import Scores, write_scores
from nstjax.files.writing import check_free, file_id
from nstjax.jobs.progress import progress_bar
from nstjax.jobs.studio import environment
from nstjax.methods import DEFAULT_METHOD
from nstjax.runtime import cache, devices


def evaluate(weights: Any = None, *, style: Source = None, **options: Any) -> Scores:
    """Each score's value and protocol, by its name. `options` are the command's.

    `weights` is a generator, or any entry of `compare`. With neither it nor a `style`, it is the
    bundled generator.
    """
    if not is_generator(weights, style is not None):
        return _of_entry(DEFAULT_METHOD if weights is None else weights, style, **options)
    if style is not None:
        raise InputError("--style: a generator paints no photo, and is measured without styles")
    from nstjax.jobs.evaluate import evaluate_generator

    return evaluate_generator(weights, **options)


def _of_entry(
    given: Any,
    style: Source,
    content: Source = None,
    output: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **options: Any,
) -> Scores:
    chosen, entry = CompareOptions().changed(options, "evaluate"), read_entry(given)
    pairs = entry.among(read_pairs(content, style, chosen))
    if output:
        sources = {given if is_path(given) else None} | {
            x.source for pair in pairs for x in pair if is_path(x.source)
        }
        check_free(Path(output), overwrite, {file_id(Path(x)) for x in sources if x})
    cache.keep_compiled_programs()
    ruler, seeds = Yardstick(chosen), chosen.seed_list
    with (
        devices.single_threaded_lapack(),
        progress_bar(len(pairs) * len(seeds), progress) as advance,
    ):
        record = ruler.judge(entry, pairs, seeds, lambda _: advance(1))
    scores: Scores = {}
    for name, found in record.estimates().items():
        protocol = record.protocols[name] | {"pairs": len(pairs), "data": record.digest}
        scores[name] = {
            "value": found.mean,
            "interval": interval(name, found),
            "protocol": protocol,
        }
    if output:
        write_scores(Path(output), overwrite, scores, entry=record.entry, made_with=environment())
    return scores
