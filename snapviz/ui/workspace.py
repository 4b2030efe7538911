"""All that one tab is working on: a project, and the data and the runs that follow from it."""

from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from snapviz.analysis.result import Result
from snapviz.analysis.settings import Settings, checked_settings
from snapviz.api.opening import DemoChoice, open_data
from snapviz.api.run import Run
from snapviz.data.options import ReadOptions
from snapviz.errors import SnapvizError
from snapviz.lessons.student import Student
from snapviz.projects.folder import Folder, new_address
from snapviz.projects.history import History
from snapviz.projects.project import Project, reference
from snapviz.projects.shelf import Copy, Shelf
from snapviz.ui.asking import Statement, fitted
from snapviz.ui.requests import Opened, Origin, Request, reread, started

OPENING_DEMO = "story"
MOST_RUNS = 8


class Workspace:
    """Pages read the attributes, and change them through the methods, usually in a callback."""

    def __init__(self, shelf: Shelf | None = None) -> None:
        self.shelf = shelf or Shelf(Folder(None), new_address())
        self.origin: Origin = DemoChoice(OPENING_DEMO)
        self.dataset = open_data(self.origin)
        project = replace(started(self.dataset, Request(self.origin)), student=self.shelf.student)
        self.copy = replace(Copy.new(History.of(project), self.origin), wanted=False)
        self.links = {"": self.copy.address}  # the project that each link has led to
        self.token = object()  # stands for the data in keys, without keeping it alive
        self.step: int | None = None  # where the player stands; None is the final picture
        self.linked_step: int | None = None  # where a link asks it to go
        self.request: Request | None = None
        self.note: str | None = None  # what happened to the project without being asked for
        self.problem: str | None = None  # why the last request or change was refused
        self.refused: Request | None = None  # that request, for the Data page to mend
        self.refusal: SnapvizError | None = None  # what `problem` puts in words
        self.runs: OrderedDict[Settings, Run] = OrderedDict()
        self.searched: deque[Result] = deque(maxlen=1)  # the last search, for the next to build on

    @property
    def history(self) -> History:
        return self.copy.history

    @property
    def project(self) -> Project:
        return self.history.now

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def ends(self) -> tuple[str | None, str | None]:
        return self.project.ends

    @property
    def student(self) -> Student:
        return self.project.student

    @property
    def last_said(self) -> str | None:
        """The statement that `undo` would take back, if that is what it would."""
        steps, at = self.history.steps, self.history.at
        return steps[at].said if at and steps[at - 1].project.settings != self.settings else None

    @property
    def run_before(self) -> Run | None:
        """The run that `undo` would go back to, if it is still held."""
        steps, at = self.history.steps, self.history.at
        return self.runs.get(steps[at - 1].project.settings) if at else None

    @property
    def key(self) -> tuple[object, Settings]:
        """Differs whenever the current run does, for use in the key of a job."""
        return self.token, self.settings

    def edit(self, project: Project, said: str | None = None) -> None:
        """Make one step of the history, on the same data."""
        project = replace(project, settings=fitted(project.settings, self.dataset.source))
        self.copy.history = self.history.then(project, said)
        self.note = self.problem = self.refused = None

    def change(self, **changes: Any) -> None:
        """Change any of the settings."""
        self.edit(self.project.changed(**changes))

    def choose(self, cause: str | None, outcome: str | None) -> None:
        """Set the first two targets. Further ones stay only while there are both."""
        more = self.settings.targets[2:] if cause and outcome else ()
        project = self.project.changed(targets=tuple(dict.fromkeys(filter(None, [cause, outcome, *more]))))
        self.edit(replace(project, no_cause=bool(outcome and not cause)))

    def put_cause_first(self, known: bool) -> None:
        self.change(question=self.project.question_for(self.ends[0]) if known else None)

    def say(self, statement_for: Callable[[Settings], Statement]) -> None:
        """Make a change, unless it contradicts what is known."""
        try:
            statement = statement_for(self.settings)
            wanted = fitted(replace(self.settings, **statement.changes), self.dataset.source)
            self.dataset.source.usable(checked_settings(**vars(wanted)).all_knowledge)
        except SnapvizError as error:
            self.refuse(error)
            return
        self.edit(self.project.changed(**statement.changes), statement.text)

    def learn(self, student: Student, said: str | None = None) -> None:
        """Keep the lessons and drawings. Only a change to the student's work is a step."""
        project = replace(self.project, student=student)
        if student.work == self.student.work:
            self.copy.history = self.history.amended(project)
        else:
            self.edit(project, said)

    def hide(self, names: list[str]) -> None:
        """Hide just these variables of a simulated demo."""
        assert isinstance(self.origin, DemoChoice) and self.dataset.source.truth is not None
        seen = set(self.dataset.source.truth.nodes).difference(names)
        self.open(replace(self.origin, hidden=tuple(sorted(names))), self.dataset.options.restricted(seen))

    def undo(self) -> None:
        self.move(-1)

    def move(self, by: int) -> None:
        """Undo or redo, from where the last such click will end if its data is still being read."""
        pending = self.request and self.request.copy
        history = pending.history if pending and pending.address == self.copy.address else self.history
        self.note = self.problem = self.refused = self.request = None
        self._restore(replace(self.copy, history=history.moved(by)))

    def open(self, origin: Origin, options: ReadOptions | None = None) -> None:
        """Ask for other data, or other ReadOptions. The shell reads it, and keeps the old if that fails."""
        self.ask_for(Request(origin, options))

    def ask_for(self, request: Request | None) -> None:
        self.request, self.note, self.problem, self.refused = request, None, None, None

    def go_to(self, address: str) -> None:
        try:
            copy = None if address == self.copy.address else self.shelf.take(address)
            self.ask_for(Request.of(copy) if copy else None)
        except SnapvizError as error:
            self.request = None
            self.refuse(error)

    def forget(self, address: str) -> None:
        try:
            self.shelf.forget(address)
        except SnapvizError as error:
            self.refuse(error)
            return
        if address == self.copy.address:
            self.copy.forgotten, self.copy.stored = True, None
            self.ask_for(Request(DemoChoice(OPENING_DEMO), anew=True))
        self.links = {link: led_to for link, led_to in self.links.items() if led_to != address}

    def save(self) -> None:
        """Save what has changed, and take over what another tab has."""
        copy, note = self.shelf.reconcile(self.copy)
        if copy is not self.copy and (self._has_data_of(copy) or not (self.request or self.refused)):
            self.note = note or self.note
            self._restore(copy)

    def accept(self, opened: Opened) -> None:
        """Switch to the data that was asked for."""
        request, dataset, copy = opened.request, opened.dataset, opened.copy
        if copy is None:
            self.copy.history = self.history.then(reread(self.project, dataset, request))
        elif copy.address != self.copy.address:
            if self.student != Student():
                copy.history = copy.history.with_student(self.student)
                copy.base = copy.base if copy.stored else copy.history
            self.shelf.switch(self.copy, copy)
            self.step = None
        self.copy, self.note = copy or self.copy, opened.note or self.note
        if request.link is not None:
            self.links[request.link] = self.copy.address
        saved = {dataset.saved.result.settings: Run.of(*dataset.saved)} if dataset.saved else {}
        self.dataset, self.origin, self.token = dataset, request.origin, object()
        self.runs, self.searched = OrderedDict(saved), deque(maxlen=1)  # a late job fills the old one
        self.request, self.linked_step = None, request.step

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

    def _has_data_of(self, copy: Copy) -> bool:
        project = copy.history.now
        return (project.origin, project.options) == (reference(self.origin), self.dataset.options)

    def _restore(self, copy: Copy) -> None:
        if self._has_data_of(copy):
            self.copy = copy
        else:
            self.request = Request.of(copy)
