"""All that one browser is working on. It survives page switches, and no other browser sees any of it."""

from collections import OrderedDict
from dataclasses import dataclass, field, replace
from typing import Any

from snapviz.analysis.settings import Settings
from snapviz.api.opening import Dataset, DemoChoice, Upload, open_data
from snapviz.api.run import Run
from snapviz.data.options import ReadOptions
from snapviz.errors import SnapvizError
from snapviz.graph.knowledge import Knowledge
from snapviz.independence.interface import tests_for

OPENING_DEMO = "story"
MOST_RUNS = 8


Origin = DemoChoice | Upload


@dataclass(frozen=True, eq=False)
class Request:
    """Data to open, with the settings and the player's step to start from."""

    origin: Origin
    options: ReadOptions | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    step: int | None = None


class Workspace:
    """Pages read the attributes, and change them through `open` and `change`, usually in a callback."""

    def __init__(self) -> None:
        self.origin: Origin = DemoChoice(OPENING_DEMO)
        self.dataset = open_data(self.origin)
        self.token = object()  # stands for the data in keys, without keeping it alive
        self.settings = Settings(**self.dataset.settings)
        self.step: int | None = None  # where the player stands; None is the final picture
        self.linked_step: int | None = None  # where a link asks it to go
        self.upload: Upload | None = None  # the last that could be read, kept while demos are looked at
        self.request: Request | None = None
        self.problem: str | None = None  # why the last request or change was refused
        self.refused: Request | None = None  # that request, for the Data page to mend
        self.refusal: SnapvizError | None = None  # what `problem` puts in words
        self.runs: OrderedDict[Settings, Run] = OrderedDict()

    @property
    def key(self) -> tuple[object, Settings]:
        """Differs whenever the current run does, for use in the key of a job."""
        return self.token, self.settings

    def open(self, origin: Origin, options: ReadOptions | None = None) -> None:
        """Ask for other data, or other ReadOptions. The shell reads it, and keeps the old if that fails."""
        self.request, self.problem, self.refused = Request(origin, options), None, None

    def change(self, **settings: Any) -> None:
        """Change any of targets, k, alpha, test, audit, seed and knowledge."""
        self.settings = replace(self.settings, **settings)
        self.problem = self.refused = None

    def accept(self, dataset: Dataset, request: Request) -> None:
        """Switch to the data that was asked for, keeping the settings that still make sense."""
        runs: OrderedDict[Settings, Run] = OrderedDict()
        if dataset.saved is not None:
            settings = dataset.saved.result.settings
            runs[settings] = Run.of(*dataset.saved)
        else:
            settings = replace(
                self.settings, **self._carried_over(dataset, request.origin) | request.settings
            )
        self.dataset, self.settings, self.runs = dataset, settings, runs
        self.origin, self.token = request.origin, object()
        self.request, self.linked_step = None, request.step
        if isinstance(self.origin, Upload):
            self.upload = self.origin

    def refuse(self, error: SnapvizError) -> None:
        self.refused, self.refusal = self.request, error
        self.request, self.problem = None, f"{error} What you had open is unchanged."

    def remember(self, settings: Settings, run: Run) -> None:
        """Keep the last few runs, but only one that needed a table of its own."""
        self.runs[settings] = run
        self.runs.move_to_end(settings)
        for age, (older, kept) in enumerate(reversed(list(self.runs.items()))):
            if age >= MOST_RUNS or (age and kept.table is not self.dataset.source.table):
                self.runs.pop(older, None)

    def _carried_over(self, dataset: Dataset, new: Origin) -> dict[str, Any]:
        settings, old = self.settings, self.origin
        same_variables = new is old or (
            isinstance(new, DemoChoice)
            and isinstance(old, DemoChoice)
            and (new.name, new.graph_arguments) == (old.name, old.graph_arguments)
        )
        changes: dict[str, Any] = {} if same_variables else {"knowledge": Knowledge()} | dataset.settings
        targets = changes.get("targets", settings.targets)
        changes["targets"] = tuple(name for name in targets if name in dataset.source.choices)
        if dataset.source.table is None or settings.test not in tests_for(dataset.source.table):
            changes["test"] = "auto"
        return changes
