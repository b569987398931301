"""Keeps an entry's pictures and record in its folder, and uses them again while they hold."""

from collections.abc import Callable, Sequence
from pathlib import Path

from nstjax.bench.entries import Entry
from nstjax.bench.output import INPUTS
from nstjax.bench.pairs import Pair
from nstjax.bench.records import RECORD, Record, read_record, write_record
from nstjax.bench.yardstick import Painted, Yardstick
from nstjax.files.writing import Output


def still_holds(
    record: Record, entry: Entry, pairs: Sequence[Pair], seeds: Sequence[int], ruler: Yardstick
) -> bool:
    wanted = Record(entry=entry.identity, protocols=ruler.protocols, pictures=[])
    wanted = Record.model_validate_json(wanted.model_dump_json())
    made = {(x.photo, x.style, x.key, x.seed) for x in record.pictures}
    needed = {(x.photo.name, x.style.name, x.key, seed) for x in pairs for seed in seeds}
    return (record.entry, record.protocols, made) == (wanted.entry, wanted.protocols, needed)


def judged(
    folder: Path,
    entry: Entry,
    pairs: Sequence[Pair],
    seeds: Sequence[int],
    ruler: Yardstick,
    seen: Callable[[Painted], None] = lambda painted: None,
) -> Record:
    """The first seed's pictures are kept, named as those of a folder of results are."""
    if record := read_record(folder):
        if still_holds(record, entry, pairs, seeds, ruler):
            return record
        (folder / RECORD).unlink()
        earlier = {f"{x.photo}--{x.style}.png" for x in record.pictures}
        for path in [path for path in folder.iterdir() if path.name in earlier]:
            path.unlink()
    folder.mkdir(exist_ok=True)

    def keep(painted: Painted) -> None:
        if painted.seed == seeds[0]:
            Output(folder / f"{painted.pair.name}.png", overwrite=True).write(painted.rgb, "")
        seen(painted)

    write_record(folder, record := ruler.judge(entry, pairs, seeds, keep))
    return record


def keep_inputs(folder: Path, pairs: Sequence[Pair]) -> None:
    """As the entries saw them, for other tools to paint."""
    for role, subjects in zip(("content", "style"), zip(*pairs, strict=True), strict=False):
        (folder / INPUTS / role).mkdir(parents=True, exist_ok=True)
        for subject in dict.fromkeys(subjects):
            path = folder / INPUTS / role / f"{subject.name}.png"
            Output(path, overwrite=True).write(subject.rgb, "")
