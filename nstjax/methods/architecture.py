"""What a model file needs beside its arrays. Free of JAX."""

from collections.abc import Sequence
from typing import Any

from nstjax.options import Options


class Architecture(Options):
    """`styles` counts the names in a model's header, for each of which it may store a code."""

    def variables(self, key: Any, styles: int) -> Any:
        """The Flax variables of an untrained network."""
        raise NotImplementedError

    def blank_code(self, styles: int) -> Any:
        """An untrained code, or None if no codes are stored."""
        raise NotImplementedError

    def model_type(self) -> type[Any]:
        raise NotImplementedError

    def check_styles(self, names: Sequence[str], method: str) -> None:
        raise NotImplementedError

    @property
    def default_styles(self) -> int:
        """How many an untrained model has."""
        return 0

    @property
    def draws_styles(self) -> bool:
        """Whether in training each photo comes with a picture drawn from --style."""
        return False

    @property
    def needs_content(self) -> bool:
        return True
