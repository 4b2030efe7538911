"""Rebuilds any step of a run from its record, without running a test.

    replay = Replay(trace)
    for phase in range(len(replay.phases)):
        replay.opening(phase)                 # the State before its first event
        for event in replay.events(phase): ...
        replay.state(phase)                   # the State at its end; state(phase, 3) after its event 3

Each event is a small change to the opening state: `Tested` deletes an edge if it `separates`; `Known`,
`Collider` and `Propagated` add their `arrowheads`; `Pruned` and `Recalled` take out or put in a node;
`Rescored` replaces the graph.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from snapviz.trace.events import Event, Oriented, Phase, Propagated, Pruned, Recalled, Rescored, State, Step
from snapviz.trace.lookup import Lookup
from snapviz.trace.record import Trace

MOST_ARROWHEADS = 5_000  # a phase that draws more has no event for each; `cause` still explains any of them


class Replay:
    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.lookup = Lookup(trace)
        self.phases = self.lookup.phases
        self._audited = trace.audit.rounds if trace.audit else ()
        self._changes = cache(self._list_changes)
        self._indices = cache(self._index_changes)
        self._arrowheads_at = cache(self.lookup.arrowheads_at)
        self._end = lru_cache(8)(self._end_state)

    @classmethod
    def of(cls, source: "Trace | Replay") -> "Replay":
        """Accept a record, or a replay of one, whose work so far is then shared."""
        return source if isinstance(source, Replay) else cls(source)

    def count(self, phase: int) -> int:
        """Return the number of single events in a phase. It is cheap even where there are millions."""
        return self.test_count(self.phases[phase]) + len(self._changes(phase))

    def test_count(self, phase: Phase) -> int:
        """Tests come first in their phase, and are made into events only one at a time."""
        if phase.kind not in ("skeleton", "orient"):
            return 0
        round_ = self.trace.rounds[phase.round]
        first, middle, last = round_.rows
        if phase.kind == "orient":
            return last - middle
        return middle - first if phase.order else len(round_.nodes) * (len(round_.nodes) - 1) // 2

    def events(self, phase: int) -> Iterator[Event]:
        return (self.event(phase, index) for index in range(self.count(phase)))

    def event(self, phase: int, index: int) -> Event:
        this = self.phases[phase]
        tests = self.test_count(this)
        if index >= tests:
            return self._changes(phase)[index - tests]
        round_ = self.trace.rounds[this.round]
        if this.order:
            return self.lookup.test(round_.rows[this.kind == "orient"] + index)
        row_starts = np.concatenate(([0], np.cumsum(np.arange(len(round_.nodes) - 1, 0, -1))))
        i = int(np.searchsorted(row_starts, index, side="right")) - 1
        x, y = round_.nodes[[i, i + 1 + index - row_starts[i]]].tolist()
        return self.lookup.marginal_test(this.round, x, y)

    def opening(self, phase: int) -> State:
        """Return the state before the first event of a phase."""
        this = self.phases[phase]
        if this.kind == "start" or (this.kind == "skeleton" and this.order == 0):
            round_ = self.trace.rounds[this.round]
            adjacent = ~np.eye(len(round_.nodes), dtype=bool)
            if self.trace.knowledge:
                forbidden = self.lookup.forbidden[np.ix_(round_.nodes, round_.nodes)]
                adjacent &= ~(forbidden & forbidden.T)
            return State(self._names(round_.nodes), adjacent, np.zeros_like(adjacent), round_.counts[0])
        before = self._end(phase - 1)
        if this.kind in ("skeleton", "orient"):
            return replace(before, heads=np.zeros_like(before.heads))
        return before

    def state(self, phase: int = -1, event: int | None = None) -> State:
        """Return the state after an event, or at the end of the phase. With no arguments, the final one."""
        phase %= len(self.phases)
        return self._end(phase) if event is None else self._after(phase, event + 1)

    def cause(self, phase: int, tail: str, head: str) -> tuple[Step, Oriented]:
        """Return the event behind an arrowhead that stands in one of SNAP's orient, meek or prune phases."""
        this = self.phases[phase]
        if this.stage == "finish":
            meek = self.lookup.phase_at[this.round, "meek"]
            for index, step in enumerate(self._changes(meek)):
                if isinstance(step, Propagated) and (tail, head) in step.arrowheads:
                    return Step(meek, index), step
        orient = self.lookup.phase_at[this.round, "orient"]
        at_head = self._arrowheads_at(this.round, self.lookup.place[head])
        found = next(event for event in at_head if (tail, head) in event.arrowheads)
        return self.step_of(orient, found), found

    def step_of(self, phase: int, event: Event) -> Step:
        """Return the step of an event other than a test, which knows its own."""
        return Step(phase, self._indices(phase).get(event))

    def _names(self, nodes: np.ndarray) -> tuple[str, ...]:
        return tuple(self.trace.names[node] for node in nodes.tolist())

    def _list_changes(self, phase: int) -> list[Event]:
        """List the events of a phase that are not tests."""
        this = self.phases[phase]
        if this.stage == "audit":
            audited = self._audited[this.round]
            if this.kind == "prune":
                kept = set(audited.ancestors)
                return [Pruned(node) for node in audited.graph.nodes if node not in kept]
            return [*audited.added, audited]
        round_ = self.trace.rounds[this.round]
        if this.kind == "orient" and np.bitwise_count(round_.head_bits).sum() <= MOST_ARROWHEADS:
            heads = round_.nodes[round_.heads().any(axis=0)].tolist()
            return [event for z in heads for event in self._arrowheads_at(this.round, z)]
        if this.kind == "meek":
            return [Propagated(s.rule, s.tail, s.head, tuple(s.witnesses)) for s in self.trace.meek]
        if this.kind == "prune":
            return [Pruned(node) for node in self._names(round_.dropped)]
        return []

    def _index_changes(self, phase: int) -> dict[Event, int]:
        first = self.test_count(self.phases[phase])
        return {event: index for index, event in enumerate(self._changes(phase), first)}

    def _end_state(self, phase: int) -> State:
        this = self.phases[phase]
        if this.kind == "audit":
            return State.of(self._audited[this.round].graph, self.trace.tests)
        if this.kind == "orient":
            round_ = self.trace.rounds[this.round]
            return State(self._names(round_.nodes), round_.adjacent(), round_.heads(), round_.counts[2])
        state = self._after(phase, self.count(phase))
        if this.kind in ("skeleton", "stopped"):
            return replace(state, tests=self.trace.rounds[this.round].counts[1])
        return state

    def _after(self, phase: int, events: int) -> State:
        """Apply the first events of a phase to its opening state."""
        this, state = self.phases[phase], self.opening(phase)
        tests = min(events, self.test_count(this))
        if tests:
            state = self._after_tests(this, state, tests)
        changes = self._changes(phase)[: events - tests] if events > tests else []
        if not changes:
            return state
        if this.kind == "prune":
            return state.without([change.node for change in changes if isinstance(change, Pruned)])
        if isinstance(changes[-1], Rescored):
            return self._end(phase)
        if this.kind == "audit":
            graph = state.graph()
            nodes = [*graph.nodes, *(change.node for change in changes if isinstance(change, Recalled))]
            return State.of(replace(graph, nodes=tuple(nodes)), state.tests)
        heads = state.heads.copy()
        for change in changes:
            for tail, head in change.arrowheads if isinstance(change, Oriented) else ():
                heads[state.place[tail], state.place[head]] = True
        return replace(state, heads=heads, tests=self.trace.rounds[this.round].counts[2])

    def _after_tests(self, phase: Phase, state: State, tests: int) -> State:
        round_, table = self.trace.rounds[phase.round], self.trace.table
        gone = np.zeros_like(state.adjacent)
        if phase.order:
            first = round_.rows[phase.kind == "orient"]
            pairs = table.pairs[first : first + tests][table.separates[first : first + tests]]
            gone[tuple(np.searchsorted(round_.nodes, pairs).T)] = True
            count = int(table.count[first + tests - 1])
        else:
            upper = ~np.tri(len(gone), dtype=bool)
            gone[upper] = np.arange(np.count_nonzero(upper), dtype=np.int32) < tests
            gone &= ~round_.adjacent()
            count = min(round_.counts[0] + tests, round_.counts[2])
        return replace(state, adjacent=state.adjacent & ~(gone | gone.T), tests=count)
