"""The base of every class of options. A field is a Python keyword, a flag and a check at once."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field

from nstjax.errors import InputError

Weight = Annotated[float, Field(ge=0, le=1e12)]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Options(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, *groups: Mapping[str, Any], **fields: Any) -> Self:
        """A preset: groups of values, then single ones, each over those before it."""
        return cls(**{name: value for group in (*groups, fields) for name, value in group.items()})

    def changed(self, changes: Mapping[str, Any], owner: str = "this") -> Self:
        """With other values. Bad ones are refused by the name of their flag."""
        try:
            return self.model_validate({**self.model_dump(), **changes})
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
