"""The words of rating scales, whose levels have an order."""

import re
from collections.abc import Sequence

from snapviz.data.read.spellings import NO_ANSWER

# Lowest first. Words joined by a slash stand at the same step.
_SCALES = (
    "none, very low/lowest, low/lower, below average/below normal, lower middle, "
    "medium/med/mid/middle/moderate/normal/average/intermediate, upper middle, above average/above normal, "
    "high/higher/upper/elevated, very high/highest",
    "terrible/awful, very poor/very bad, poor/bad, below average, fair, "
    "average/ok/okay/neutral/satisfactory, above average, good, very good/great, excellent, outstanding",
    "strongly disagree, disagree, somewhat disagree/slightly disagree, "
    "neutral/neither/undecided/neither agree nor disagree, somewhat agree/slightly agree, agree, "
    "strongly agree",
    "very dissatisfied/very unsatisfied, dissatisfied/unsatisfied, somewhat dissatisfied, "
    "neutral/neither/neither satisfied nor dissatisfied, somewhat satisfied, satisfied, very satisfied",
    "very unlikely, unlikely, somewhat unlikely, neutral/neither, somewhat likely, likely, very likely",
    "never, almost never, rarely/seldom, occasionally, sometimes, often/frequently, "
    "usually/very often/most of the time, almost always, always",
    "never, yearly, monthly, weekly, daily",
    "none/absent/normal, minimal, mild/slight/light, moderate, moderately severe, severe/heavy, "
    "very severe/critical/extreme",
    "not at all, a little/slightly, somewhat, moderately, quite a bit, very/a lot/very much, extremely",
    "much worse, worse, same/unchanged/no change/about the same, better/improved, much better",
    "very small, small, medium, large, very large/extra large",
)
_STEPS = [
    {word: step for step, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _SCALES
]
# Any word makes a scale with these, weakest first. With its opposite they run the other way.
_DEGREES = (
    "not at all, not, not very/not too/not so/not really, neither, slightly/a little/a bit/mildly, "
    "somewhat/tend to/partly/partially, fairly/moderately/rather, , quite/mostly, very/strongly/highly/much, "
    "extremely/completely/totally/entirely/definitely"
)
_DEGREE = {word: step - 3 for step, words in enumerate(_DEGREES.split(", ")) for word in words.split("/")}
_ADVERB = "|".join(sorted(filter(None, _DEGREE), key=len, reverse=True))
_MIDDLE = re.compile(r"neutral|undecided|no change|(about )?the same|same|neither( .+ n?or .+)?")
_OPPOSITES = {
    **{"difficult": "easy", "hard": "easy", "bad": "good", "poor": "good", "oppose": "support"},
    **{"worse": "better", "false": "true", "negative": "positive", "low": "high", "less": "more"},
}
_NUMBERED = re.compile(r"\(?(\d+)\)?(?:[\s_.=:)(–-]+(.*?)\)?)?")
_AMOUNT = r"\d+(?:,\d{3})*(?:\.\d+)?"
_BAND = re.compile(
    r"(?:(?P<below>[<≤]=?|under|below|less than|up to)|(?P<above>[>≥]=?|over|above|more than))? ?"
    rf"[$€£]?(?P<first>{_AMOUNT})(?P<thousands>k)? ?"
    rf"(?P<end>\+|(?:or|and) (?:more|over|above|older)|(?:[-–]|to) ?[$€£]?(?P<last>{_AMOUNT})"
    r"(?P<last_thousands>k)?)?",
    re.IGNORECASE,
)
_NO_OPINION = re.compile(
    r"(i )?(do not|don.?t) know|dk|no opinion|unsure|n/a"
    r"|(can.?t|cannot|prefer not to|rather not) (say|answer)"
)


def off_the_scale(levels: Sequence[str]) -> list[str]:
    """Return the answers such as "Don't know" that alone keep three or more levels from being a scale.

    >>> off_the_scale(["Agree", "Don't know", "Disagree", "Neutral"]), off_the_scale(["none", "low", "high"])
    (["Don't know"], [])
    """
    words = {level: words_in(level) for level in levels}
    aside = [
        a for a, b in words.items() if b != "none" and (NO_ANSWER.fullmatch(b) or _NO_OPINION.fullmatch(b))
    ]
    steps = [level for level in levels if level not in aside]
    return aside if aside and len(steps) > 2 and in_scale_order(steps) else []


def in_scale_order(levels: Sequence[str]) -> list[str] | None:
    """Return the levels from lowest to highest, or None unless all are steps of one scale.

    >>> in_scale_order(["HIGH", "LOW", "NORMAL"]), in_scale_order(["3+", "0", "1-2"])
    (['LOW', 'NORMAL', 'HIGH'], ['0', '1-2', '3+'])
    >>> in_scale_order(["10 mg", "5 mg", "Placebo"])
    ['Placebo', '5 mg', '10 mg']
    >>> in_scale_order(["high", "north"])
    """
    return _by_words(levels) or _by_amounts(levels) or _by_numbers(levels)


def words_in(level: str) -> str:
    return " ".join(re.split(r"[\s_.-]+", level.lower())).strip()


def _by_words(levels: Sequence[str]) -> list[str] | None:
    words = {level: words_in(level) for level in levels}
    for steps in (*_STEPS, _degrees(list(words.values()))):
        if len({steps[word] for word in words.values() if word in steps}) == len(levels):
            return sorted(levels, key=lambda level: steps[words[level]])
    return None


def _degrees(phrases: list[str]) -> dict[str, int]:
    """Return a step for each phrase, if all are degrees of one word or of its opposite."""
    parts = {}
    for phrase in phrases:
        if not _MIDDLE.fullmatch(phrase):
            match = re.fullmatch(rf"(?:({_ADVERB}) )?(.*?)(?: ({_ADVERB}))?", phrase)
            parts[phrase] = (match[2], _DEGREE[match[1] or match[3] or ""]) if match else (phrase, 0)
    bases = {base for base, _ in parts.values()}
    for word in sorted(bases, key=len):
        against = {prefix + word for prefix in ("un", "dis", "in", "im", "ir")}
        against |= {other for other, opposite in _OPPOSITES.items() if opposite == word}
        if len(phrases) > 2 and bases <= {word, *against}:
            steps = {phrase: -step if base in against else step for phrase, (base, step) in parts.items()}
            return dict.fromkeys(phrases, 0) | steps
    return {}


def _by_numbers(levels: Sequence[str]) -> list[str] | None:
    """Numbered labels, such as "1 = Never", "2" and "3 = Often". "1_north" and "2_south" are only codes."""
    matches = [match for level in levels if (match := _NUMBERED.fullmatch(level))]
    if len({int(match[1]) for match in matches}) < max(len(levels), 3):
        return None
    matches.sort(key=lambda match: int(match[1]))
    labels = [match[2] for match in matches if match[2]]
    only_ends = len(labels) == 2 and matches[0][2] and matches[-1][2]
    if only_ends or (len(labels) > 1 and _by_words(labels) in (labels, labels[::-1])):
        return [match[0] for match in matches]
    return None


def _by_amounts(levels: Sequence[str]) -> list[str] | None:
    doses = {level: re.fullmatch(r"(\d+(?:\.\d+)?) ?([^\W\d]\D*)", level) for level in levels}
    amounts = {level: float(dose[1]) for level, dose in doses.items() if dose}
    nothing = [level for level in levels if words_in(level) in ("0", "none", "placebo", "control", "vehicle")]
    if len({dose[2] for dose in doses.values() if dose}) == 1 and len(amounts) + len(nothing[:1]) == len(
        levels
    ):
        return nothing + sorted(amounts, key=amounts.__getitem__)
    return _by_bands(levels)


def _by_bands(levels: Sequence[str]) -> list[str] | None:
    bands = [band for level in levels if (band := _BAND.fullmatch(level))]
    if len(bands) < len(levels) or not any(band["below"] or band["above"] or band["end"] for band in bands):
        return None

    def start(band: re.Match[str]) -> tuple[float, bool, bool]:
        first, last = (float(band[end].replace(",", "")) if band[end] else 0 for end in ("first", "last"))
        # In "$11-$25k" the thousands are those of both ends, and in "$500-$1k" they are not.
        thousands = band["thousands"] or (band["last_thousands"] and first < last)
        return first * (1000 if thousands else 1), not band["below"], bool(band["above"])

    return [band[0] for band in sorted(bands, key=start)]
