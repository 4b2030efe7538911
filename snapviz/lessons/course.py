"""The lessons in order, and one student's way through them."""

from dataclasses import dataclass, field

from snapviz.lessons import basics, missing_edge, pruning, samples
from snapviz.lessons.lesson import Answer, Lesson, Screen

LESSONS = (
    Lesson("adjust", "Why adjust at all?", basics.why_adjust),
    Lesson("shapes", "Chains, forks and colliders", basics.three_shapes),
    Lesson("equivalence", "Equivalence classes", basics.equivalence),
    Lesson("ancestors", "Only ancestors matter", pruning.non_ancestors),
    Lesson("order-0", "Order 0 and bidirected edges", pruning.order_zero),
    Lesson("rfci", "Why the RFCI rule?", pruning.rfci),
    Lesson("k", "SNAP(k), SNAP(∞) and PC", pruning.how_far),
    Lesson("audit", "Samples and the audit", samples.audit),
    Lesson("optimal", "The best set to adjust for", samples.best_set),
    Lesson("identified", "Unidentified and joint effects", samples.not_identified),
    Lesson("zero", "A missing edge is not a zero", missing_edge.not_a_zero),
)


@dataclass
class Course:
    lesson: Lesson = LESSONS[0]
    position: int = 0  # of the screen in its lesson
    linked_step: int | None = None  # where a link asks the player to stand
    answers: dict[tuple[Lesson, int], Answer] = field(default_factory=dict)

    @property
    def screen(self) -> Screen:
        return self.lesson.screens[self.position]

    @property
    def answer(self) -> Answer | None:
        return self.answers.get((self.lesson, self.position))

    @property
    def last_step(self) -> int:
        """How far the player may go."""
        return self.screen.last_step(answered=self.answer is not None)

    @property
    def at_start(self) -> bool:
        return self.lesson is LESSONS[0] and self.position == 0

    @property
    def ends_lesson(self) -> bool:
        return self.position == len(self.lesson.screens) - 1

    def open(self, lesson: Lesson, position: int = 0) -> None:
        self.lesson, self.position, self.linked_step = lesson, position, None

    def forward(self) -> None:
        if not self.ends_lesson:
            self.open(self.lesson, self.position + 1)
        elif self.lesson is not LESSONS[-1]:
            self.open(LESSONS[LESSONS.index(self.lesson) + 1])

    def back(self) -> None:
        if self.position:
            self.open(self.lesson, self.position - 1)
        elif not self.at_start:
            earlier = LESSONS[LESSONS.index(self.lesson) - 1]
            self.open(earlier, len(earlier.screens) - 1)

    def give(self, answer: Answer) -> None:
        self.answers[self.lesson, self.position], self.linked_step = answer, None

    def take_back(self) -> None:
        self.answers.pop((self.lesson, self.position), None)
        self.linked_step = None

    def has_finished(self, lesson: Lesson) -> bool:
        """Say whether all its questions are answered. A lesson never begun is not run to find out."""
        answered = {position for begun, position in self.answers if begun is lesson}
        return bool(answered) and answered == {
            i for i, screen in enumerate(lesson.screens) if screen.question
        }
