"""Progress reports and cancelling for long work."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event

from snapviz.errors import Cancelled

Report = Callable[[str, float], None]

USUAL_PASSES = 10  # after which the bar of a repeating stage is half full


@dataclass(eq=False)
class Progress:
    """Long work calls `update` between chunks, several times a second."""

    report: Report | None = None
    cancel: Event | None = None
    _reached = ("", 0.0)

    def update(self, stage: str, fraction: float) -> None:
        """Report how much of this stage is done, or raise `Cancelled` if the caller has asked to stop.

        What is reported never goes back within a stage.
        """
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled(f"Cancelled during: {stage}.")
        if self.report is not None:
            last, most = self._reached
            self._reached = stage, max(fraction, most) if stage == last else fraction
            self.report(*self._reached)

    def repeating(self, stage: str) -> "Progress":
        """For a stage that goes from 0 to 1 again and again, until it settles. Each pass adds less."""
        passes, last = 0, 0.0

        def report(name: str, fraction: float) -> None:
            nonlocal passes, last
            if name == stage:
                passes, last = passes + (fraction < last), fraction
                fraction = (passes + fraction) / (passes + fraction + USUAL_PASSES)
            self.update(name, fraction)

        return Progress(self.report and report, self.cancel)


SILENT = Progress()
