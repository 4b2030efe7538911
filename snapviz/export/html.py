"""A run as one offline page: the answer, the player, the effects and the notices, and no data rows."""

import json
from collections.abc import Iterable
from html import escape

from snapviz.analysis.result import Result
from snapviz.checks.readings import interval_note
from snapviz.explain.sentences import sentence
from snapviz.export.tables import doubts, how_made, readable_effects
from snapviz.independence.interface import TESTS
from snapviz.player.payload import payload_of, read, script, styles
from snapviz.player.picture import Json
from snapviz.words import counted, listed

PLAYER_HEIGHT = 660
NOTEBOOK_HEIGHT = 800

PAGE = """\
<!doctype html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{styles}</style>
</head>
<body>
<main>
<h1>{headline}</h1>
<div id="player"><noscript>The player needs JavaScript.</noscript></div>
{effects}
{notices}
</main>
<footer>{footer}</footer>
<script type="module">
{script}
mount({{ parentElement: document.getElementById("player"), data: {data} }});
</script>
</body>
</html>
"""


def to_html(run: Result) -> str:
    payload = payload_of(run)
    cue = {"number": 0, "step": None, "selection": ()}
    data: Json = {"id": payload.id, "payload": payload.json, "cue": cue, "more": payload.more_for_offline}
    data |= {"panel": True, "height": PLAYER_HEIGHT, "offline": True}
    return PAGE.format(
        title=escape(f"snapviz: {listed(run.settings.targets)}"),
        styles=styles() + read("page.css"),
        headline=escape(run.headline),
        effects=_effects(run),
        notices=f"<h2>Notices</h2>{_bullets(_notices(run))}" if run.notices else "",
        footer=escape(_footer(run)),
        script=script(),
        data=json.dumps(data).replace("<", "\\u003c"),  # so that no name can end the script
    )


def notebook_html(run: Result) -> str:
    """The same page in a frame, which keeps its script and styles apart from the notebook's."""
    return (
        f'<iframe title="snapviz" srcdoc="{escape(to_html(run))}" sandbox="allow-scripts" '
        f'allow="fullscreen *" style="width: 100%; height: {NOTEBOOK_HEIGHT}px; border: 0"></iframe>'
    )


def _effects(run: Result) -> str:
    if not run.rows:
        return ""
    table = readable_effects(run.rows).to_html(index=False, border=0, justify="left")
    told = [row for row in run.rows if row.status != "no_path"]
    sentences = [f"{sentence(row, run.table)} {how_made(row)}".strip() for row in told] + doubts(run.rows)
    sentences += filter(None, [interval_note(run.rows)])
    return f'<h2>Effects</h2><div class="effects">{table}</div>{_bullets(sentences)}'


def _notices(run: Result) -> list[str]:
    """Cleaning tells of odd cells by quoting them, and this page is for people who may not see the data."""
    shown: list[str] = [notice for notice in run.notices if not notice.quotes_cells]
    if private := len(run.notices) - len(shown):
        left_out = counted(private, "more notice about cleaning is", "more notices about cleaning are")
        shown.append(f"{left_out} left out, so that no cell of the table is quoted.")
    return shown


def _footer(run: Result) -> str:
    trace = run.trace
    source = f"{counted(run.table.rows, 'row')} of " if run.table else "a known graph of "
    test = (
        f"{TESTS[trace.test].partition(':')[0]} tests at α = {trace.alpha:g}" if run.table else "the oracle"
    )
    return (
        f"Made by snapviz from {source}{counted(len(trace.names), 'variable')}, with "
        f"SNAP({'∞' if trace.k is None else trace.k}), {test}, {'the' if trace.audit else 'no'} audit "
        f"and seed {run.settings.seed}. It assumes no hidden common causes, selection bias or feedback loops."
    )


def _bullets(texts: Iterable[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ul>"
