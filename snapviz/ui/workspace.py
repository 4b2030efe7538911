"""All that one browser is working on. It survives page switches, and no other browser sees any of it."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from snapviz.analysis.settings import Question, Settings, checked_settings
from snapviz.api.opening import Dataset, DemoChoice, Upload, open_data
from snapviz.api.run import Run
from snapviz.data.options import ReadOptions
from snapviz.errors import SnapvizError
from snapviz.graph.knowledge import Knowledge
from snapviz.independence.interface import tests_for
from snapviz.ui.asking import Statement, fitted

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


class Said(NamedTuple):
    """A statement, with the settings that it changed as they were and as it left them."""

    text: str
    old: dict[str, Any]
    new: dict[str, Any]


class Workspace:
    """Pages read the attributes, and change them through the methods, usually in a callback."""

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
        self._lone_outcome: str | None = None  # chosen while there is no cause
        self._questions: dict[str | None, Question] = {}  # the marks last made for each cause
        self._said: list[Said] = []

    @property
    def ends(self) -> tuple[str | None, str | None]:
        """The cause and the outcome. A single target may be either."""
        cause, outcome, *_ = *self.settings.targets, None, None
        return (None, cause) if outcome is None and cause == self._lone_outcome else (cause, outcome)

    @property
    def last_said(self) -> str | None:
        """What `undo` would take back. Nothing, once the same settings were changed in another way."""
        if self._said and self._said[-1].new.items() <= vars(self.settings).items():
            return self._said[-1].text
        return None

    @property
    def key(self) -> tuple[object, Settings]:
        """Differs whenever the current run does, for use in the key of a job."""
        return self.token, self.settings

    def open(self, origin: Origin, options: ReadOptions | None = None) -> None:
        """Ask for other data, or other ReadOptions. The shell reads it, and keeps the old if that fails."""
        self.request, self.problem, self.refused = Request(origin, options), None, None

    def change(self, **changes: Any) -> None:
        """Change any of the settings. Marks stay with their cause, and come back when it does."""
        old, new = self.settings, replace(self.settings, **changes)
        cause = next(iter(new.targets), None)
        if old.question:
            self._questions[next(iter(old.targets), None)] = old.question
            if "question" not in changes and new.targets[:1] != old.targets[:1]:
                new = replace(new, question=self._questions.get(cause, Question()))
        self.settings = fitted(new, self.dataset.source)
        self.problem = self.refused = None

    def choose(self, cause: str | None, outcome: str | None) -> None:
        """Set the first two targets. Further ones stay only while there are both."""
        more = self.settings.targets[2:] if cause and outcome else ()
        self._lone_outcome = None if cause else outcome
        self.change(targets=tuple(dict.fromkeys(filter(None, [cause, outcome, *more]))))

    def put_cause_first(self, known: bool) -> None:
        self.change(question=self._questions.get(self.ends[0], Question()) if known else None)

    def say(self, statement_for: Callable[[Settings], Statement]) -> None:
        """Make a change that `undo` takes back, unless it contradicts what is known."""
        old = vars(self.settings)
        try:
            statement = statement_for(self.settings)
            wanted = fitted(replace(self.settings, **statement.changes), self.dataset.source)
            self.dataset.source.usable(checked_settings(**vars(wanted)).all_knowledge)
        except SnapvizError as error:
            self.refuse(error)
            return
        self.change(**statement.changes)
        if old != vars(self.settings):
            sides = ({name: side[name] for name in statement.changes} for side in (old, vars(self.settings)))
            self._said.append(Said(statement.text, *sides))

    def undo(self) -> None:
        if self.last_said:
            self.change(**self._said.pop().old)

    def accept(self, dataset: Dataset, request: Request) -> None:
        """Switch to the data that was asked for, keeping the settings that still make sense."""
        runs: OrderedDict[Settings, Run] = OrderedDict()
        if dataset.saved is not None:
            settings = dataset.saved.result.settings
            runs[settings] = Run.of(*dataset.saved)
        else:
            settings = fitted(replace(self.settings, **self._carried_over(dataset, request)), dataset.source)
        if not self._same_variables(request.origin):
            self._questions = {}
        self._lone_outcome = self.ends[1] if dataset.saved is None else None
        self.dataset, self.settings, self.runs, self._said = dataset, settings, runs, []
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

    def _same_variables(self, new: Origin) -> bool:
        old = self.origin
        return new is old or (
            isinstance(new, DemoChoice)
            and isinstance(old, DemoChoice)
            and (new.name, new.graph_arguments) == (old.name, old.graph_arguments)
        )

    def _carried_over(self, dataset: Dataset, request: Request) -> dict[str, Any]:
        """Whoever brings a table is taken to know that the cause came first. A demo says for itself."""
        settings, fresh = self.settings, {"knowledge": Knowledge(), "question": Question()}
        changes: dict[str, Any] = {} if self._same_variables(request.origin) else fresh | dataset.settings
        targets = changes.get("targets", settings.targets)
        changes["targets"] = tuple(name for name in targets if name in dataset.source.choices)
        if dataset.source.table is None or settings.test not in tests_for(dataset.source.table):
            changes["test"] = "auto"
        changes |= request.settings
        if "question" not in request.settings and changes["targets"][:1] != targets[:1]:
            changes["question"] = changes.get("question", settings.question) and Question()
        return changes
