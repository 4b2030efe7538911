"""The page's changes to the workspace, each of which can be undone."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import streamlit as st

from snapviz.api.opening import DemoChoice, Upload
from snapviz.data.options import AUTOMATIC, ReadOptions
from snapviz.errors import SnapvizError
from snapviz.graph.knowledge import Knowledge
from snapviz.ui.workspace import Origin, Request, Workspace


@dataclass(frozen=True)
class Reading:
    """Earlier options, with the targets of that time: another header or sheet may have lost them."""

    options: ReadOptions
    targets: tuple[str, ...]
    sheet: str | None  # as chosen or found

    def has_layout(self, sheet: str | None, header_row: int | None) -> bool:
        return sheet in (self.sheet, self.options.sheet) and header_row == self.options.header_row


@dataclass(frozen=True)
class Editor:
    """Edits the open data or, while `mending`, a file or a layout of it that could not be opened."""

    workspace: Workspace
    source: Origin
    options: ReadOptions
    mending: bool = False

    @classmethod
    def of(cls, workspace: Workspace) -> "Editor":
        dataset, refused = workspace.dataset, workspace.refused
        if refused and isinstance(refused.origin, Upload) and not refused.origin.is_saved_run:
            options = refused.options or AUTOMATIC
            if refused.origin is not workspace.origin or options.for_parsing != dataset.options.for_parsing:
                return cls(workspace, refused.origin, options, mending=True)
        return cls(workspace, workspace.origin, dataset.options)

    @property
    def frame(self) -> pd.DataFrame | None:
        """The table before cleaning. A saved run has none, nor has a file that cannot be parsed."""
        if isinstance(self.source, DemoChoice):
            return self.source.frame
        if not self.mending:
            parsed = self.workspace.dataset.parsed
            return parsed.frame if parsed else None
        with suppress(SnapvizError):
            return self.source.parsed(self.options).frame
        return None

    @property
    def usual_options(self) -> ReadOptions:
        return self.source.demo.options if isinstance(self.source, DemoChoice) else AUTOMATIC

    def change(self, **choices: Any) -> None:
        self.read_with(replace(self.options, **choices))

    def settle(self, change: ReadOptions) -> None:
        self.read_with(self.options.merged(change))

    def change_parsing(self, **choices: Any) -> None:
        """Another encoding or separator gives other names, so choices about those that are gone go too."""
        self.read_with(self._fitting(replace(self.options, **choices)))

    def _fitting(self, options: ReadOptions) -> ReadOptions:
        frame = replace(self, options=options, mending=True).frame
        return options if frame is None else options.restricted(frame.columns)

    def change_layout(self, sheet: str | None, header_row: int | None) -> None:
        """Go back to the choices last made for this layout, or else keep those whose columns it has."""
        self._remember_reading()
        for step in reversed(self._history):
            if isinstance(step, Reading) and step.has_layout(sheet, header_row):
                self._restore(step)
                return
        self.workspace.open(
            self.source, self._fitting(replace(self.options, sheet=sheet, header_row=header_row))
        )

    def read_with(self, options: ReadOptions) -> None:
        self._remember_reading()
        self.workspace.open(self.source, options)

    def know(self, knowledge: Knowledge) -> None:
        self._history.append(self.workspace.settings.knowledge)
        self.workspace.change(knowledge=knowledge)

    @property
    def can_undo(self) -> bool:
        return any(map(self._differs, self._history))

    def undo(self) -> None:
        while self._history:
            step = self._history.pop()
            if self._differs(step):
                self._restore(step)
                return

    @property
    def _history(self) -> list[Reading | Knowledge]:
        return st.session_state.setdefault("data-history", WeakKeyDictionary()).setdefault(self.source, [])

    def _remember_reading(self) -> None:
        dataset = self.workspace.dataset
        if self.workspace.origin is self.source:
            sheet = dataset.parsed.sheet if dataset.parsed else None
            self._history.append(Reading(dataset.options, self.workspace.settings.targets, sheet))

    def _differs(self, step: Reading | Knowledge) -> bool:
        """A change that was refused leaves a step with nothing to undo."""
        if isinstance(step, Knowledge):
            return step != self.workspace.settings.knowledge
        return step.options != self.options

    def _restore(self, step: Reading | Knowledge) -> None:
        if isinstance(step, Knowledge):
            self.workspace.change(knowledge=step)
            return
        lost = set(self.workspace.settings.targets) < set(step.targets)
        self.workspace.open(self.source, step.options)
        if lost:
            self.workspace.request = Request(self.source, step.options, {"targets": step.targets})
