"""The base of every class of options. A field is a Python keyword, a flag and a check at once."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field

from nstjax.errors import InputError

Weight = Annotated[float, Field(ge=0, le=1e12)]
MOST_SEEDS = 10**6

_IS_PICTURE = pydantic.AfterValidator(lambda x: Path(x) if isinstance(x, str) else x)
PictureOption = Annotated[Any, _IS_PICTURE]
"""A further input: a path or, from Python, a Pillow image or an array."""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def parse_seeds(text: str, name: str = "seeds") -> list[int]:
    """Such as 0-7,12."""
    spans = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*([0-9]{1,10})\s*(?:-\s*([0-9]{1,10})\s*)?", part)
        if not (found and int(found[1]) <= (last := int(found[2] or found[1])) < 2**32):
            raise ValueError(
                f"{flag(name)}: should be numbers below 2**32 and rising ranges, "
                f"such as 0-7,12, not {part[:40]!r}"
            )
        spans.append(range(int(found[1]), last + 1))
    if sum(map(len, spans)) > MOST_SEEDS:
        raise ValueError(f"{flag(name)}: at most {MOST_SEEDS:,} at once")
    return [seed for span in spans for seed in span]


def seeds_as_text(seeds: Any) -> Any:
    if isinstance(seeds, range) and seeds.step == 1 and seeds:
        return f"{seeds[0]}-{seeds[-1]}"
    if isinstance(seeds, Iterable) and not isinstance(seeds, str):
        return ",".join(map(str, seeds))
    return seeds if seeds is None else str(seeds)


class Options(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, *groups: Mapping[str, Any], **fields: Any) -> Self:
        """A preset: groups of values, then single ones, each over those before it."""
        return cls(**{name: value for group in (*groups, fields) for name, value in group.items()})

    @property
    def dials(self) -> dict[str, float]:
        """The options that are real numbers."""
        return {name: value for name, value in self if isinstance(value, float)}

    @property
    def inputs(self) -> dict[str, Any]:
        """The options that name a file or hold a picture."""
        fields = type(self).model_fields
        return {
            name: value
            for name, value in self
            if isinstance(value, Path)
            or (value is not None and _IS_PICTURE in fields[name].metadata)
        }

    def changed(self, changes: Mapping[str, Any], owner: str = "this") -> Self:
        """With other values. Bad ones are refused by the name of their flag."""
        try:
            return self.model_validate({**dict(self), **changes})
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
        if not fault["loc"]:
            raise InputError(str(fault["ctx"]["error"]))
        name = flag(str(fault["loc"][0]))
        if fault["type"] == "extra_forbidden":
            raise InputError(
                f"{name}: {owner} takes {', '.join(map(flag, type(self).model_fields))}"
            )
        raise InputError(f"{name}: {fault['msg'].removeprefix('Input ')}, not {fault['input']!r}")
