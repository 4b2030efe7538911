"""What one browser has done on the Learn page, and the addresses that reopen it.

It is kept apart from the user's own data and run.
"""

from dataclasses import dataclass, field

import streamlit as st

from snapviz.analysis.settings import MOST_TARGETS
from snapviz.data.limits import MIN_ROWS
from snapviz.errors import SnapvizError, unknown_name
from snapviz.lessons.course import LESSONS, Course
from snapviz.lessons.lesson import MOST_ROWS, Example, Lesson
from snapviz.lessons.sketch import MOST_NODES, STARTER, Sketch, read_graph, to_text
from snapviz.ui.links import Query, address_of, current_query, encoded, read_parameter, unreadable, yes_or_no
from snapviz.ui.sidebar import LARGEST_WIDGET_NUMBER

HEAVIEST = 100  # weight


@dataclass
class Student:
    course: Course = field(default_factory=Course)
    sketch: Sketch = field(default_factory=lambda: Sketch.of(STARTER))
    drawing: bool = False
    bad_link: str | None = None

    def study(self, lesson: Lesson) -> None:
        if not (self.drawing and lesson is self.course.lesson):
            self.course.open(lesson)
        self.drawing = False

    def draw(self, example: Example | None = None) -> None:
        self.drawing = True
        if example is not None:
            self.sketch = Sketch.of(example)

    def follow(self, query: Query) -> None:
        try:
            if "lesson" in query:
                self.course = course_from(query)
            elif "graph" in query:
                self.sketch, self.drawing = sketch_from(query), True
        except SnapvizError as error:
            self.bad_link = f"That link could not be opened, so here is the first lesson. {error}"


def current_student() -> Student:
    if "student" not in st.session_state:
        student = Student()
        student.follow(current_query())
        st.session_state.student = student
    return st.session_state.student


def lesson_query(course: Course, step: int | None) -> str:
    answer = None if course.answer is None else "-".join(str(i + 1) for i in sorted(course.answer)) or "none"
    return encoded(lesson=course.lesson.name, screen=course.position + 1, answer=answer, step=step)


def sketch_query(example: Example, step: int | None) -> str:
    sample = {"rows": example.rows, "sample": example.seed, "audit": example.audit}
    return encoded(
        graph=to_text(example.dag),
        target=example.targets,
        k="inf" if example.k is None else example.k,
        **(sample if example.rows else {}),
        weights="_".join(map(str, example.weights)) or None,
        step=step,
    )


def course_from(query: Query) -> Course:
    named, name = {lesson.name: lesson for lesson in LESSONS}, query["lesson"][-1]
    if name not in named:
        raise unknown_name(name[:60], named, "lesson")
    course = Course(named[name], (_number(query, "screen", 1, len(named[name].screens)) or 1) - 1)
    if (answer := read_parameter(query, "answer", _answer)) is not None:
        if course.screen.question is None or not course.screen.question.allows(answer):
            raise unreadable("answer")
        course.give(answer)
    course.linked_step = _number(query, "step", 0, course.last_step)
    return course


def sketch_from(query: Query) -> Sketch:
    graph = read_graph(query["graph"][-1])
    targets = graph.named(query.get("target", []))
    if len(targets) > MOST_TARGETS:
        raise unreadable("target")
    k = None if query.get("k", ["inf"])[-1] == "inf" else _number(query, "k", 0, MOST_NODES)
    audit = read_parameter(query, "audit", yes_or_no) is not False
    weights = read_parameter(query, "weights", lambda text: tuple(map(float, text.split("_")))) or ()
    if len(weights) not in (0, len(graph.directed)) or not all(abs(w) <= HEAVIEST for w in weights):
        raise unreadable("weights")
    rows = _number(query, "rows", MIN_ROWS, MOST_ROWS)
    seed = _number(query, "sample", 0, LARGEST_WIDGET_NUMBER) or 0
    step = _number(query, "step", 0, LARGEST_WIDGET_NUMBER)
    return Sketch.of(Example(graph, targets, k, rows, seed, audit, weights), step)


def _answer(text: str) -> frozenset[int]:
    return frozenset() if text == "none" else frozenset(int(part) - 1 for part in text.split("-"))


def _number(query: Query, name: str, least: int, most: int) -> int | None:
    value = read_parameter(query, name, int)
    if value is not None and not least <= value <= most:
        raise SnapvizError(f"The link's '{name}' must be from {least} to {most:,}. Copy the link again.")
    return value


def show_link(query: str) -> None:
    with st.popover("Link", icon=":material/link:", type="tertiary"):
        st.code(address_of(query), language=None, wrap_lines=True)
        st.caption("It reopens what you see now, at the player's step.")
