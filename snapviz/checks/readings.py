"""What a row's other readings leave open, for the command line and the app to tell alike."""

from collections.abc import Iterable

from snapviz.effects.rows import EffectRow, If


def open_timings(row: EffectRow, sides: tuple[If, ...] = (If.BEFORE, If.AFTER)) -> list[str]:
    """Return, once each, the columns whose timing would move the estimate."""
    names = (name for other in row.readings if other.supposing in sides for name in other.columns)
    return list(dict.fromkeys(names))


def interval_note(rows: Iterable[EffectRow]) -> str:
    """Say why a table's interval is wider than its sentence's. Empty if none is."""
    if not any(row.is_stretched for row in rows):
        return ""
    return "The table's interval covers the other readings too, so it can be wider than a sentence's."
