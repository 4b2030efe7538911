"""The Learn page: the list of lessons, and the lesson or the drawing that is open."""

from pathlib import Path

import streamlit as st

from snapviz.lessons.course import LESSONS
from snapviz.ui.learn.drawing import show_drawing
from snapviz.ui.learn.lesson import show_lesson
from snapviz.ui.learn.student import Student, current_student
from snapviz.ui.widgets import show_error


def show_learn() -> None:
    st.html(Path(__file__).with_name("learn.css"))
    student = current_student()
    show_contents(student)
    if student.drawing or not student.course.at_start:
        student.bad_link = None
    with st.container(key="slot-link"):
        if student.bad_link:
            show_error(student.bad_link)
    if student.drawing:
        show_drawing(student.sketch)
    else:
        show_lesson(student)


def show_contents(student: Student) -> None:
    course = student.course
    done = [lesson for lesson in LESSONS if course.has_finished(lesson)]
    with st.sidebar, st.container(key="contents", gap="xxsmall"):
        st.progress(len(done) / len(LESSONS), f"{len(done)} of {len(LESSONS)} lessons done")
        st.space("xsmall")
        for number, lesson in enumerate(LESSONS, 1):
            st.button(
                f"{number}\\. {lesson.title}",
                key=f"lesson-{lesson.name}",
                icon=":material/check_circle:" if lesson in done else ":material/radio_button_unchecked:",
                type="secondary" if lesson is course.lesson and not student.drawing else "tertiary",
                width="stretch",
                on_click=student.study,
                args=(lesson,),
            )
        st.space("xsmall")
        st.button(
            "Draw your own graph",
            icon=":material/draw:",
            type="secondary" if student.drawing else "tertiary",
            width="stretch",
            on_click=student.draw,
        )
