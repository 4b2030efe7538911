"""What the browser needs to play a run: the payload, made once for each run, the script and the styles."""

import gzip
import hashlib
import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import combinations, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary, WeakValueDictionary

from snapviz.analysis.result import Result
from snapviz.effects.rows import EffectRow
from snapviz.explain.fate import final_graph
from snapviz.graph.edges import Kind, unordered
from snapviz.graph.mixed import Graph
from snapviz.graph.projection import latent_projection
from snapviz.player import whole
from snapviz.player.captions import chapter_of, pseudocode
from snapviz.player.frames import Frame, Frames
from snapviz.player.hidden import TITLE, HiddenChapter
from snapviz.player.panel import Panel, Selection, edge_list, mistake_in, truth_overlay
from snapviz.player.picture import EDGE_LEGEND, Json, placed
from snapviz.player.placement import ALL_UP_TO, choose_shown, place_shown
from snapviz.trace.events import Step
from snapviz.trace.record import Trace
from snapviz.trace.replay import Replay
from snapviz.words import short_names

if TYPE_CHECKING:
    from pyvis.network import Network

# Explaining a node takes time in proportion to the number of columns, so these are in nodes x columns.
WORK_UP_FRONT, WORK_OFFLINE = 12_000, 250_000
MOST_PAIRS_OFFLINE = 1_800

STATIC = Path(__file__).with_name("static")
# The scripts share one scope, so a file comes after those whose constants it needs.
SCRIPTS = (
    "dom route ink edges stage still timeline transport gauge matrix scene "
    "free whole network panel player mount"
)
STYLES = "theme stage player"

_payloads: WeakKeyDictionary[Result, "Payload"] = WeakKeyDictionary()
_searches: WeakValueDictionary[tuple[Trace, Graph | None], "_Search"] = WeakValueDictionary()


def payload_of(run: Result) -> "Payload":
    if run not in _payloads:
        main, data = run.main_row, run.source.data
        hides = isinstance(data, Graph) and data.allows_hidden and len(data.nodes) <= ALL_UP_TO
        rows = sorted(run.rows, key=lambda row: row is not main)
        _payloads[run] = Payload(run.trace, run.truth, run.uses, rows, run.pag if hides else None)
    return _payloads[run]


class _Search:
    """The slow part of a payload. It needs no effects, so a search shown before them is drawn only once."""

    def __init__(self, trace: Trace, known: Graph | None) -> None:
        self.final = final_graph(trace)
        self.truth = known and _on_columns(known, trace.names)
        self.shown = choose_shown(trace, self.final, self.truth)
        self.frames = Frames(Replay(trace), self.shown)
        self.nodes = placed(place_shown(trace, self.final, self.truth, self.shown), self.frames.index)


class Payload:
    """`json` is what is sent, and `id` its digest. The first of `rows` answers the question.

    The player's steps are the `frames`, which end with the result, then the last chapter's, to `last_step`.
    """

    def __init__(
        self,
        trace: Trace,
        truth: Graph | None = None,
        uses: Mapping[str, str] | None = None,
        rows: Sequence[EffectRow] = (),
        pag: Graph | None = None,
    ) -> None:
        known, self._uses = truth, uses or {}
        self._search = search = _searches[trace, known] = _searches.get((trace, known)) or _Search(
            trace, known
        )
        replay, final, truth = search.frames.replay, search.final, search.truth
        self._frames = search.frames.adjusting_for(len(self._uses))
        self._panel = Panel(self._frames, uses)
        self.frames = self._frames.all
        self._told = self._panel.explanations(self._nodes(WORK_UP_FRONT))
        self._hidden = hidden = HiddenChapter(self._panel, rows, known, pag)
        self.last_step = len(self.frames) + len(hidden.steps) - 1
        after = {"phase": True, "line": None, "counts": self.frames[-1].counts}
        early = {i for i, phase in enumerate(replay.phases) if phase.stage in ("snap", "pc", "stopped")}
        code = pseudocode(trace)
        lines = {key: number for number, key in enumerate(code)}
        payload = {
            "names": trace.names,
            "labels": {
                i: text for i, (name, text) in enumerate(short_names(trace.names).items()) if text != name
            },
            "targets": [self._frames.index[name] for name in trace.targets],
            "used": sorted(self._frames.index[name] for name in uses or ()),
            "alpha": trace.alpha,
            "nodes": search.nodes,
            "legend": list(EDGE_LEGEND.values()),
            "code": list(code.values()),
            "chapters": self._chapters() + [TITLE | {"start": len(self.frames)}] * bool(hidden.steps),
            "steps": [
                _step(frame, lines[frame.line], truth, frame.step.phase in early) for frame in self.frames
            ]
            + [after | step for step in hidden.steps],
            "result": len(self.frames) - 1,
            "ghosts": hidden.nodes(),
            "truth": truth and truth_overlay(self._panel, final, truth),
            "explanations": self._told | hidden.explanations(),
        }
        self.json = _compact(payload)
        self.id = hashlib.sha256(self.json.encode()).hexdigest()[:16]

    def step_of(self, step: Step) -> int:
        """The player's step for a step of the record."""
        return self._frames.frame_at(step)

    def has(self, names: Selection) -> bool:
        return all(name in self._frames.index for name in names)

    def more_about(self, selection: Selection) -> dict[str, Json]:
        """The explanation of a node or pair, unless the payload holds it."""
        return self._untold([selection] if selection else [])

    def fill(self, network: "Network", known: bool) -> None:
        """Put the last picture in a pyvis network, with the suspected ghosts and perhaps the `known` ones."""
        ghosts = [ghost for ghost in self._hidden.ghosts.values() if known or ghost.rows]
        whole.fill(network, self._frames, ghosts, self._uses)

    @cached_property
    def whole(self) -> Json:
        """What the free view needs, packed. pyvis is slow to import, so the first screen does without it."""
        from pyvis.network import Network

        self.fill(network := Network(directed=True), known=True)
        graph = {
            "network": whole.network_data(network),
            "changes": whole.edge_changes(self._frames),
            "looks": whole.looks_by_state(self._frames.trace),
            "truth": self._search.truth and edge_list(self._search.truth, self._frames.index),
        }
        return {"graph": _packed(_compact(graph)), "library": packed_library()}

    def offline(self, height: int) -> Json:
        """All that `mount` needs on a page with no server."""
        cue = {"number": 0, "step": None, "selection": ()}
        data = {"id": self.id, "payload": self.json, "cue": cue, "more": self.more_for_offline}
        return data | {"whole": self.whole, "height": height, "offline": True}

    @cached_property
    def more_for_offline(self) -> dict[str, Json]:
        """The explanations that a page with no server to ask should carry too."""
        edges = map(unordered, self._search.final.edges)
        pairs = list(dict.fromkeys([*edges, *combinations(self._search.shown, 2)]))
        return self._untold([*self._nodes(WORK_OFFLINE), *pairs[:MOST_PAIRS_OFFLINE]])

    def _untold(self, selections: list[Selection]) -> dict[str, Json]:
        return self._panel.explanations(
            names for names in selections if self._panel.key(names) not in self._told
        )

    def _nodes(self, work: int) -> list[Selection]:
        """As many nodes as the work allows, those in the picture first."""
        trace = self._frames.trace
        ranked = dict.fromkeys([*trace.targets, *self._search.shown, *reversed(trace.pruned), *trace.names])
        return [(name,) for name in islice(ranked, work // len(trace.names))]

    def _chapters(self) -> list[Json]:
        titles = [*(chapter_of(phase, self._frames.trace) for phase in self._frames.replay.phases), "Result"]
        return [
            {"title": title, "start": self.step_of(Step(next(phases), -1))}
            for title, phases in groupby(range(len(titles)), key=titles.__getitem__)
        ]


def _on_columns(truth: Graph, names: tuple[str, ...]) -> Graph:
    """What the true graph says of the columns. Its other nodes are hidden, and it may lack some columns."""
    full = replace(truth, nodes=(*truth.nodes, *names))
    if truth.is_dag or truth.kind is Kind.ADMG:
        return latent_projection(full.hiding(set(truth.nodes).difference(names)))
    return full.subgraph(names)


def _step(frame: Frame, line: int, truth: Graph | None, early: bool) -> Json:
    optional = {
        "early": early,
        "phase": frame.is_stop,
        "focus": frame.focus,
        "edges": frame.edges,
        "states": frame.states,
        "matrix": frame.matrix,
        "mistake": truth and frame.event and mistake_in(frame.event, truth),
    }
    return {"text": frame.text, "line": line, "counts": frame.counts} | {
        k: v for k, v in optional.items() if v
    }


def _compact(data: Json) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def _packed(text: str) -> str:
    return b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


@cache
def packed_library() -> str:
    return _packed(whole.library())


@cache
def script() -> str:
    """A JavaScript module whose default export mounts a player or a still graph."""
    return "\n".join(read(f"{name}.js") for name in SCRIPTS.split())


@cache
def styles() -> str:
    return "\n".join(read(f"{name}.css") for name in STYLES.split())


def read(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
