"""`nstjax compare`: several entries, scored on the same pairs."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nstjax.bench import gallery
from nstjax.bench import output as folders
from nstjax.bench.entries import Entry, FolderEntry, Given, read_entry
from nstjax.bench.options import CompareOptions
from nstjax.bench.pairs import Pair, read_pairs
from nstjax.bench.records import read_record
from nstjax.bench.report import write_report
from nstjax.bench.report.tables import write_table
from nstjax.bench.standings import Result, rank
from nstjax.bench.yardstick import Yardstick
from nstjax.errors import InputError, NstjaxError
from nstjax.files.reading import Source, is_path
from nstjax.jobs.progress import progress_bar
from nstjax.runtime import cache, devices

KIND = "comparison"

_log = logging.getLogger(__name__)


def compare(
    entries: Sequence[Given],
    *,
    content: Source,
    style: Source,
    output: str | Path,
    overwrite: bool = False,
    progress: bool = False,
    **options: Any,
) -> list[dict[str, Any]]:
    """The rows of results.csv, best first. `options` are the command's."""
    chosen, output = CompareOptions().changed(options, "compare"), Path(output)
    given: Any = entries if isinstance(entries, list | tuple) else [entries]
    rivals = _by_folder([read_entry(one) for one in given], output)
    folders.check_folder(output, KIND)
    pairs = read_pairs(content, style, chosen)
    own = _own_pairs(rivals, pairs, chosen.common)
    _check_outside(output, rivals, pairs)
    cache.keep_compiled_programs()
    ruler = Yardstick(chosen)
    seeds = {
        at: [0] if isinstance(x, FolderEntry) else chosen.seed_list for at, x in rivals.items()
    }
    pictures = 0
    for at, entry in rivals.items():
        earlier = read_record(at)
        if earlier and gallery.still_holds(earlier, entry, own[at], seeds[at], ruler):
            continue
        pictures += len(own[at]) * len(seeds[at])
        if earlier and not overwrite:
            raise InputError(
                f"{at}: was made with other weights, options or pairs (--overwrite replaces it)"
            )

    results = []
    with (
        folders.claim(output, KIND),
        devices.single_threaded_lapack(),
        progress_bar(pictures, progress) as advance,
    ):
        for at, entry in rivals.items():
            _log.info("Scoring %s on %d pairs", entry.name, len(own[at]))
            try:
                record = gallery.judged(at, entry, own[at], seeds[at], ruler, lambda _: advance(1))
                results.append(Result(entry.name, record, folder=at))
            except NstjaxError as error:
                _log.error("%s: %s", entry.name, error)
                results.append(Result(entry.name, None, "failed", message=str(error)))
        standings = rank(results, chosen.rank_by)
        write_table(output / "pictures.csv", _picture_rows(results))
        gallery.keep_inputs(output, pairs)
        write_report(output, "Comparison", standings, pairs)
    if failed := sum(result.record is None for result in results):
        raise NstjaxError(f"{failed} of {len(results)} entries failed, as listed above")
    return standings.rows()


def _by_folder(entries: Sequence[Entry], output: Path) -> dict[Path, Entry]:
    found: dict[Path, Entry] = {}
    for entry in entries:
        if found.setdefault(output / folders.folder_name(entry.name, entry.name), entry) != entry:
            raise InputError(f"two entries are named {entry.name}; add :name=OTHER to one")
    if not found:
        raise InputError("entries: name methods, models, runs or folders of results")
    return found


def _own_pairs(
    rivals: dict[Path, Entry], pairs: list[Pair], common: bool
) -> dict[Path, list[Pair]]:
    own = {at: entry.among(pairs) for at, entry in rivals.items()}
    if not common:
        return own
    if not (shared := set.intersection(*map(set, own.values()))):
        raise InputError("--common: there is no pair that every entry can paint")
    return {at: [pair for pair in pairs if pair in shared] for at in rivals}


def _check_outside(output: Path, rivals: dict[Path, Entry], pairs: Sequence[Pair]) -> None:
    sources = [x.folder for x in rivals.values() if isinstance(x, FolderEntry)]
    sources += [Path(x.source) for x in {x for pair in pairs for x in pair} if is_path(x.source)]
    written = {path.resolve() for path in (*rivals, output / folders.INPUTS)}
    for source in sources:
        if written & {source.resolve(), *source.resolve().parents}:
            raise InputError(
                f"{source}: is an input, and {output} would replace it; choose another"
            )


def _picture_rows(results: Sequence[Result]) -> list[dict[str, Any]]:
    return [
        {"name": result.name, "content": x.photo, "style": x.style, "seed": x.seed, **x.scores}
        for result in results
        for x in (result.record.pictures if result.record else ())
    ]
