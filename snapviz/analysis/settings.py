"""The choices that, with the data, fix a run's result."""

import math
from collections import Counter
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from snapviz.errors import SnapvizError, as_names, whole_number
from snapviz.graph.knowledge import Knowledge, as_knowledge
from snapviz.stats.fit import Learner

MOST_TARGETS = 30


@dataclass(frozen=True)
class Settings:
    targets: tuple[str, ...]
    k: int | None = 2
    audit: bool = True
    test: str = "auto"
    alpha: float = 0.05
    knowledge: Knowledge = field(default_factory=Knowledge)
    seed: int = 0
    max_tests: int | None = None

    @property
    def learner(self) -> Learner:
        """How covariates enter an adjustment. Whoever asks for the kernel test expects curves."""
        return Learner.SPLINES if self.test.lower() == "kernel" else Learner.LINES


def checked_settings(
    targets: Any, k: Any, audit: Any, test: Any, alpha: Any, knowledge: Any, seed: Any, max_tests: Any
) -> Settings:
    """Return the settings in their plain form, or raise an error that names the one at fault."""
    names = as_names(targets)
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise SnapvizError(
            f"'{twice[0]}' is given as a target more than once, but a variable has no effect on itself. "
            "Name different columns."
        )
    if not names:
        raise SnapvizError("No targets were given. Name the columns whose effects on each other you want.")
    if len(names) > MOST_TARGETS:
        raise SnapvizError(
            f"There are {len(names):,} targets, and the limit is {MOST_TARGETS}. Choose fewer."
        )
    if not isinstance(alpha, Real) or not 0 < float(alpha) < 1:
        raise SnapvizError(f"alpha must be a number between 0 and 1, such as 0.05, not {alpha!r}.")
    if audit not in (True, False):
        raise SnapvizError(f"audit must be True or False, not {audit!r}.")
    unlimited = k is None or k in (math.inf, "inf")
    return Settings(
        targets=tuple(names),
        k=None if unlimited else whole_number(k, "k", 0, ", or inf for no limit"),
        audit=bool(audit),
        test=str(test),
        alpha=float(alpha),
        knowledge=as_knowledge(knowledge),
        seed=whole_number(seed, "seed", 0),
        max_tests=None if max_tests is None else whole_number(max_tests, "max_tests", 1),
    )
