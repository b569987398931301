"""Ranks entries, but only against those that were scored alike on the same pairs."""

import collections
import dataclasses
import json
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nstjax.bench.records import HIGHER_IS_BETTER, Record, interval
from nstjax.metrics.intervals import Estimate, estimate

FINISHED = "finished"
_RANKINGS = "overall_resnet", "overall_vgg"


@dataclasses.dataclass(frozen=True)
class Result:
    """An entry or a trial. Without a record it has no rank.

    `about` has further columns, and `curve` the steps and losses. Its pictures are in `folder`,
    unless it has only a `sample`.
    """

    name: str
    record: Record | None
    status: str = FINISHED
    about: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    message: str = ""
    folder: Path | None = None
    sample: Path | None = None
    curve: Sequence[tuple[int, float]] = ()


class Standing(NamedTuple):
    """`behind` is the difference to the best, pair by pair."""

    result: Result
    rank: int
    behind: Estimate
    estimates: dict[str, Estimate]


class League(NamedTuple):
    """`members` were scored on just these pairs, and `guests` on more. Both are ranked on these."""

    score: str
    members: list[Standing]
    guests: list[Standing]

    @property
    def size(self) -> int:
        return len(self.members) + len(self.guests)

    @property
    def record(self) -> Record:
        """One that has the league's pairs and protocols."""
        record = self.members[0].result.record
        assert record
        return record


class Standings(NamedTuple):
    leagues: list[League]
    unranked: list[Result]

    def rows(self) -> list[dict[str, Any]]:
        """For a table: each result's rank and means, and the ends of their intervals."""
        rows = []
        for number, league in enumerate(self.leagues, 1):
            for result, rank, behind, estimates in league.members:
                place = {"group": number, "rank": rank, "of": league.size, "by": league.score}
                row = _described(result) | place | {"pairs": len(league.record.keys)}
                for name, found in (estimates | {"behind_best": behind}).items():
                    row[name] = found.mean
                    if ends := interval(name, found):
                        row[f"{name}_low"], row[f"{name}_high"] = ends
                rows.append(row)
        return rows + [_described(result) | {"message": result.message} for result in self.unranked]


def rank(results: Sequence[Result], by: str | None) -> Standings:
    """By that score, or else by each record's first."""
    alike, unranked = collections.defaultdict(list), []
    for result in results:
        if not (record := result.record):
            unranked.append(result)
            continue
        score = next(x for x in (by, *_RANKINGS, *record.protocols) if x in record.protocols)
        if not any(score in picture.scores for picture in record.pictures):
            unranked.append(dataclasses.replace(result, message=f"has no {score} to rank by"))
            continue
        alike[score, json.dumps(record.protocols[score], sort_keys=True)].append(result)
    leagues = []
    for (score, _), rivals in alike.items():
        pairs = [(result, result.record.keys) for result in rivals if result.record]
        for keys in dict.fromkeys(keys for _, keys in pairs):
            leagues.append(_league(score, keys, [result for result, own in pairs if own >= keys]))
    leagues.sort(key=lambda league: (-len(league.record.keys), -len(league.members)))
    return Standings(leagues, unranked)


def _league(score: str, keys: frozenset, rivals: Sequence[Result]) -> League:
    sign = -1 if score in HIGHER_IS_BETTER else 1
    records = [(result, result.record.on(keys)) for result in rivals if result.record]
    scored = [(result, record, record.estimates()) for result, record in records]
    scored.sort(key=lambda one: sign * one[2][score].mean)
    means, best = [sign * one[2][score].mean for one in scored], _by_picture(scored[0][1], score)
    best_of_pair = collections.defaultdict(list)
    for (photo, style, _), value in best.items():
        best_of_pair[photo, style].append(value)

    league = League(score, [], [])
    for (result, record, estimates), mean in zip(scored, means, strict=True):
        own = _by_picture(record, score)
        paired = own.keys() == best.keys()
        gaps = [
            sign * (value - (best[at] if paired else statistics.fmean(best_of_pair[at[:2]])))
            for at, value in own.items()
        ]
        standing = Standing(result, means.index(mean) + 1, estimate(gaps, list(own)), estimates)
        (league.members if record is result.record else league.guests).append(standing)
    return league


def _by_picture(record: Record, score: str) -> dict[tuple[str, str, int], float]:
    return {(*picture.key, picture.seed): picture.scores[score] for picture in record.pictures}


def _described(result: Result) -> dict[str, Any]:
    return {"name": result.name, "status": result.status, **result.about}
