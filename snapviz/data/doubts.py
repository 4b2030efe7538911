"""Questions about how to read a table, kept as data so that each interface can ask them in its own way."""

import shlex
from dataclasses import dataclass
from typing import NamedTuple

from snapviz.data.options import ReadOptions
from snapviz.errors import SnapvizError


class Reading(NamedTuple):
    """One answer, and the options to add for it with `ReadOptions.merged`."""

    label: str
    change: ReadOptions

    @property
    def instruction(self) -> str:
        """
        >>> print(Reading("Missing", ReadOptions(missing={"body mass": 0})).instruction)
        Missing: ReadOptions(missing={'body mass': ['0']}) or --missing 'body mass=0'
        """
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.change.to_dict().items())
        return f"{self.label}: ReadOptions({arguments}) or {shlex.join(self.change.to_flags())}"


@dataclass(frozen=True)
class Doubt:
    """A question about a column, or about the rows if `column` is None. It may quote cells.

    The first choice is the likelier one, which the table follows until the doubt is settled.
    """

    column: str | None
    text: str
    choices: tuple[Reading, ...]
    as_target: bool | None = None  # if it arises only when the column is a target, or only when it is not

    def __str__(self) -> str:
        return f"{self.text} {'. '.join(choice.instruction for choice in self.choices)}."


class Ambiguous(SnapvizError):
    """The answer depends on a doubt that only the table's owner can settle. `stakes` says how."""

    def __init__(self, doubt: Doubt, stakes: str) -> None:
        super().__init__(doubt, stakes)
        self.doubt, self.stakes = doubt, stakes

    def __str__(self) -> str:
        return f"{self.stakes} {self.doubt}"
