"""The student of the open project, and the address that follows them from screen to screen."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from snapviz.errors import SnapvizError
from snapviz.lessons.course import Course
from snapviz.lessons.sketch import Sketch
from snapviz.lessons.student import Student
from snapviz.ui.address import PROJECT
from snapviz.ui.back import arrived, went_back
from snapviz.ui.learn.links import followed, place_of
from snapviz.ui.links import Query, current_query, set_query
from snapviz.ui.workspace import Workspace


@dataclass
class Desk:
    """Callbacks name a move, and it is made on the student of that moment, who may be newer than the page."""

    workspace: Workspace
    linked_step: int | None = None  # where a link asks the player to stand
    problem: str | None = None  # why a link or the last move was refused
    drawn: Student | None = None  # at the last redraw
    unnamed: Query = field(default_factory=dict)  # the place last shown under an address that names none

    @property
    def student(self) -> Student:
        return self.workspace.student

    def move(self, move: Callable[..., Student], *arguments: Any) -> None:
        try:
            student = move(self.student, *arguments)
            drew = student.course.answers == self.student.course.answers
            self.workspace.learn(student, f"You changed {'a drawing' if drew else 'an answer in a lesson'}.")
            self.linked_step = self.problem = None
        except SnapvizError as error:
            self.problem = str(error)

    def turn(self, move: Callable[..., Course], *arguments: Any, **named: Any) -> None:
        self.move(lambda student: replace(student, course=move(student.course, *arguments, **named)))

    def latest(self, shown: Sketch) -> Sketch:
        return next((sketch for sketch in self.student.sketches if sketch.title == shown.title), shown)

    def edit(self, shown: Sketch, edit: Callable[..., Sketch], *arguments: Any, **settings: Any) -> None:
        """Edit the drawing that was on the page, though the click that ended the typing may have left it."""
        self.move(lambda student: student.redraw(edit(self.latest(shown), *arguments, **settings)))

    def keep_address(self) -> None:
        """Follow the address on arriving and on Back and Forward. Otherwise it follows the student."""
        query = current_query()
        project = {name: query.pop(name) for name in query.keys() & {PROJECT}}
        if self.drawn is None or went_back():
            try:
                student, self.linked_step = followed(self.student, query or self.unnamed)
                self.workspace.learn(student)
                self.problem = None
            except SnapvizError as error:
                self.problem = f"That link could not be opened. {error}"
            arrived()
        elif self.student != self.drawn:
            set_query(project | (query := place_of(self.student)))
        self.drawn = self.student
        if not query:
            self.unnamed = place_of(self.student)


def current_desk(workspace: Workspace) -> Desk:
    desk: Desk = st.session_state.setdefault("desk", Desk(workspace))
    desk.keep_address()
    return desk
