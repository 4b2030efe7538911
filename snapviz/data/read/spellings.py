"""How people and programs write "missing", yes, no, dates, and numbers: 1.234,5 and ($12) and 70 kg."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from snapviz.data.doubts import Ambiguous, Doubt, Reading
from snapviz.data.options import ReadOptions

# What only a program writes, and only for a gap.
NO_VALUE = re.compile(
    r"|<na>|nan|nat|\(null\)|\\n|\(blank\)|\(empty\)|\.[a-z]?"
    r"|#(n/a|nv|div/0!|value!|ref!|name\?|num!|null!|spill!|calc!|error!|#+)",
    re.IGNORECASE,
)
# Missing among numbers or yes and no. Among other words, these may be levels.
MISSING = re.compile(
    rf"{NO_VALUE.pattern}|n[./ ]?a\.?|null|missing|blank|empty|not (available|recorded)|no data"
    r"|[.?_*–—…]+|--+|[+-]?(inf|infinity|∞|1\.#\w+)",
    re.IGNORECASE,
)
# Missing among numbers, but a level among words: none, mild, severe.
NO_ANSWER = re.compile(
    r"-|none|nil|unknown|unk|n[./]?[kr]\.?|n[./]d\.?|k\.a\.|tbd|refused|refusal|don'?t know|no answer"
    r"|undefined|not (known|stated|given|answered|asked|applicable|measured|done|tested|reported|sure)",
    re.IGNORECASE,
)
YES = frozenset(["yes", "y", "true", "t", "1", "ja", "oui", "si", "sí", "sim", "wahr", "vrai", "да", "是"])
NO = frozenset(["no", "n", "false", "f", "0", "nein", "nee", "non", "não", "falsch", "faux", "нет", "否"])
NUMBER_LIKE = re.compile(r"[^\w<>]{0,3}\d[\d.,'’\s]*([eE][+-]?\d+)?\W{0,3}")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"([a-z]{3,9},? )?(\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}|(19|20)\d\d([-/m]\d\d|-?q[1-4])$"
    r"|\d\d?[-/](19|20)\d\d$|\d{1,2}:\d\d"
    rf"|\d{{1,2}}(st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*\d{{2,4}}|{_MONTH}[-/ ]\d{{1,4}})",
    re.IGNORECASE,
)

_PLAIN = r"-?[0-9]+(?:\.[0-9]+)?"
_EXPONENT = r"(?:[eE][+-]?[0-9]{1,3})?"
_CURRENCY = r"(?:[A-Z]{0,2}[$¢£¤¥₠-₿฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|Rs\.?|kr\.?|zł)"
_UNIT = r"^(?P<number>.*[0-9]) ?(?P<unit>[A-Za-zμ°‰][A-Za-zμ°/.]{0,9}|[/A-Za-z]{1,6}m[23])$"
# Spellings of one unit. Laboratories flag high and low values with H and L.
_SAME_UNITS = "y yr yrs year years,mo mos month months,wk wks week weeks,d day days,h hr hrs hour hours"
_SAME_UNITS += ",min mins minute minutes,s sec secs second seconds,kg kgs kilo kilos,lb lbs pound pounds"
_UNIT_OF = {unit: same.split()[0] for same in _SAME_UNITS.split(",") for unit in same.split()}
_FLAGS = {"H", "HH", "L", "LL"}
_SHORTHAND = r"(?<=[0-9])(?:[kKmMB]|bn)$"
_POWERS = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9}
_SIGNS = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "Rs": "₹", "Rs.": "₹"}
# Either mark could be the decimal one.
AMBIGUOUS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_OTHER = {".": ",", ",": "."}


def spelt_as(pattern: re.Pattern[str], texts: Sequence[str] | np.ndarray) -> np.ndarray:
    """Return a mask of the texts that are `MISSING` or `NO_ANSWER`, neither of which ends in a digit."""
    return np.array([not text[-1:].isdigit() and bool(pattern.fullmatch(text)) for text in texts], dtype=bool)


def is_word(cell: str) -> bool:
    return not (NUMBER_LIKE.fullmatch(cell) or MISSING.fullmatch(cell) or NO_ANSWER.fullmatch(cell))


def mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in cells) > sum(map(is_word, cells))


def tidy(text: str) -> str:
    """Drop stray and invisible spaces, and join each accent to its letter."""
    return unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").strip()


def cell_text(value: object) -> str:
    """
    >>> cell_text(2020.0), cell_text(0.5), cell_text(True)
    ('2020', '0.5', 'True')
    """
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _spelling(decimal: str) -> str:
    point, group = f"[{decimal}]", f"[{_OTHER[decimal]}]"
    thousands = f"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    lakhs = f"[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    return f"[+-]?(?:(?:[0-9]+|{thousands}|{lakhs})(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}"


def bare(texts: pd.Series) -> pd.Series:
    """Strip currency, percent signs, stars and grouping spaces, and put a plain minus sign in front."""
    dressed = ~texts.str.fullmatch(_PLAIN)
    if not dressed.any():
        return texts
    rest = texts[dressed].str.normalize("NFKC").str.strip()
    for pattern, replacement in (
        (r"""^(?:'|="?)|"$""", ""),
        ("[−–‐]", "-"),
        (f" ?(?:{_CURRENCY}|%) ?", ""),
        (r"^-$", "0"),  # as in "$ -", which is how accounts write zero
        (r"(?<=[0-9]) ?[*†‡]+$", ""),
        (r"^\((.*)\)$", r"-\1"),
        (r"^([0-9.,]*[0-9])-$", r"-\1"),
        (r"^([+-]) ", r"\1"),
    ):
        rest = rest.str.replace(pattern, replacement, regex=True)
    grouped = rest.str.fullmatch(r"[+-]?[0-9]{1,3}(?:[ '’_][0-9]{3})+(?:[.,][0-9]*)?")
    return texts.mask(dressed, rest.mask(grouped, rest.str.replace("[ '’_]", "", regex=True)))


def decimal_marks(texts: pd.Series) -> set[str]:
    """Return the marks that some of these bare numbers can only be using as the decimal one."""
    point, comma = texts.str.fullmatch(_spelling(".")), texts.str.fullmatch(_spelling(","))
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def currencies_in(texts: Iterable[str]) -> list[str]:
    """Return the different currencies that these amounts are in."""
    return sorted({_SIGNS.get(found, found) for found in set(re.findall(_CURRENCY, " ".join(texts)))})


def units_in(texts: Iterable[str]) -> list[str]:
    units = {found["unit"].lower().rstrip(".") for text in texts if (found := re.fullmatch(_UNIT, text))}
    return sorted({_UNIT_OF.get(unit, unit) for unit in units})


def common_unit(texts: pd.Series) -> tuple[pd.Series, str | None]:
    """Strip flags, or a unit that follows most of the numbers if it is the only one, and return it too."""
    if not (suffixed := texts.str.fullmatch(_UNIT)).any():
        return texts, None
    parts = texts[suffixed].str.extract(_UNIT)
    units = parts["unit"].unique().tolist()
    flags = _FLAGS.issuperset(units) and suffixed.mean() < 0.9
    if not flags and (len(parts) < max(3, len(texts) / 10) or len(units_in(f"1{u}" for u in units)) > 1):
        return texts, None
    return texts.mask(suffixed, parts["number"]), "/".join(sorted(units)) if flags else units[0]


def without_shorthand(texts: pd.Series, written: str) -> tuple[pd.Series, np.ndarray | float]:
    """Take the k off 1.2k and the M off $3M, and return what to multiply by. A bare m is metres."""
    if not texts.str.endswith(("k", "K", "m", "M", "B", "bn")).any():
        return texts, 1.0
    suffixes = texts.str.extract(f"({_SHORTHAND})")[0]
    metres, suffixes = (suffixes == "m").any(), suffixes.str.lower()
    sizes = (suffixes == "k").any() and (suffixes != "k").any() and not metres
    if not sizes and not re.search(_CURRENCY, written):
        return texts, 1.0
    return texts.str.replace(_SHORTHAND, "", regex=True), suffixes.map(_POWERS).fillna(1).to_numpy(float)


def without_limits(texts: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Take the signs off <1.2, >500 and 90+. Return -1 below a limit or "not detected", and 1 above."""
    below = texts.str.match(r"(?i)[<≤]|(nd|bdl|bql|blq|lod|not detected|undetect\w+|below .*)$").to_numpy(
        bool
    )
    above = texts.str.match(r"[>≥]=? ?\d|[\d.,]+\+$").to_numpy(bool)
    if below.any() or above.any():
        texts = texts.str.replace(r"^[<>≤≥]=? ?|\+$", "", regex=True)
    return texts, above.astype(int) - below


def are_fractions(plain: np.ndarray, percentages: np.ndarray) -> bool:
    """Beside 45% and 52%, 0.48 is a fraction, while 48 has merely lost its sign."""
    sizes = [np.abs(part[np.abs(part) > 0]) for part in (plain, percentages)]
    return all(map(len, sizes)) and bool(np.median(sizes[0]) < np.median(sizes[1]) / 20)


def parse_numbers(texts: pd.Series, decimal: str | None, name: str) -> np.ndarray:
    """Return the values of one column's distinct bare texts, with NaN for those that are not numbers.

    A text such as 1.234 follows the rest of its column, or else `decimal`, the file's mark.
    """
    fits = {mark: texts.str.fullmatch(_spelling(mark)).to_numpy(bool) for mark in _OTHER}
    votes = {mark: int((fits[mark] & ~fits[other]).sum()) for mark, other in _OTHER.items()}
    if votes["."] != votes[","] and (decimal is None or votes[decimal] == 0):
        decimal = max(votes, key=votes.__getitem__)
    decimal = decimal or _mark_from_sizes(texts, name)
    values = np.full(len(texts), np.nan)
    for mark, chosen in ((decimal, fits[decimal]), (_OTHER[decimal], fits[_OTHER[decimal]] & ~fits[decimal])):
        plain = texts[chosen].str.replace(_OTHER[mark], "").str.replace(mark, ".")
        values[chosen] = plain.astype("float64[pyarrow]").to_numpy(float)
    return values


def _mark_from_sizes(texts: pd.Series, name: str) -> str:
    """Beside 850 and 920, with never one or two digits after the mark, 1.234 is over a thousand."""
    unsure = texts[texts.str.fullmatch(AMBIGUOUS)]
    if unsure.empty:
        return "."
    example = unsure.iloc[0]
    mark = example[-4]
    if texts.str.fullmatch(r"-?[1-9][0-9]{2}").sum() >= max(2, len(unsure) / 50):
        return _OTHER[mark]
    choices = (
        Reading(example.replace(mark, ""), ReadOptions(decimal=_OTHER[mark])),
        Reading(f"About {example[:-4]}", ReadOptions(decimal=mark)),
    )
    doubt = Doubt(name, f"'{name}' holds {example}. Which number is that?", choices)
    raise Ambiguous(doubt, "Nothing in the table settles its decimal mark.")
