"""Lists, counts and numbers as they are written in a sentence."""

import math
from collections.abc import Iterable


def listed(items: Iterable[object], quote: bool = False, most: int = 8) -> str:
    """Join items with commas and "and", cutting a long list short.

    >>> listed(["age", "dose", "sex"], quote=True)
    "'age', 'dose' and 'sex'"
    >>> listed("abcde", most=3)
    'a, b, c and 2 more'
    """
    words = [f"'{item}'" if quote else str(item) for item in items]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words) or "nothing"
    return f"{', '.join(words[:-1])} and {words[-1]}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def number(value: float, digits: int = 3) -> str:
    """Round to significant digits, with an exponent only for extreme values.

    >>> number(2.0041), number(-0.04567), number(12345.6), number(0), number(3e-9)
    ('2.00', '-0.0457', '12,346', '0', '3.00e-09')
    """
    if value == 0 or not math.isfinite(value):
        return f"{abs(value):g}"
    if not 1e-4 <= abs(value) < 1e9:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"


def p_text(p: float) -> str:
    """
    >>> p_text(0.4123), p_text(0.0503), p_text(1e-9)
    ('p = 0.41', 'p = 0.050', 'p < 0.0001')
    """
    if math.isnan(p):
        return "too few rows to test"
    return "p < 0.0001" if p < 1e-4 else f"p = {number(p, 2)}"


def percent(share: float) -> str:
    """Never round to all or nothing.

    >>> percent(0.995), percent(0.005), percent(0.5), percent(1)
    ('99%', '1%', '50%', '100%')
    """
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"
