"""The words of rating scales, whose levels have an order."""

import re
from collections.abc import Sequence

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


def in_scale_order(levels: Sequence[str]) -> list[str] | None:
    """Return the levels from lowest to highest, or None unless all are steps of one scale.

    >>> in_scale_order(["HIGH", "LOW", "NORMAL"]), in_scale_order(["3+", "0", "1-2"])
    (['LOW', 'NORMAL', 'HIGH'], ['0', '1-2', '3+'])
    >>> in_scale_order(["10 mg", "5 mg", "Placebo"])
    ['Placebo', '5 mg', '10 mg']
    >>> in_scale_order(["high", "north"])
    """
    words = {level: " ".join(re.split(r"[\s_.-]+", level.lower())).strip() for level in levels}
    for steps in _STEPS:
        if len({steps[word] for word in words.values() if word in steps}) == len(levels):
            return sorted(levels, key=lambda level: steps[words[level]])
    doses = {level: re.fullmatch(r"(\d+(?:\.\d+)?) ?([^\W\d]\D*)", level) for level in levels}
    amounts = {level: float(dose[1]) for level, dose in doses.items() if dose}
    nothing = [level for level in levels if words[level] in ("0", "none", "placebo", "control", "vehicle")]
    if len({dose[2] for dose in doses.values() if dose}) == 1 and len(amounts) + len(nothing[:1]) == len(
        levels
    ):
        return nothing + sorted(amounts, key=amounts.__getitem__)
    bands = [re.fullmatch(r"([<>≤≥]=?)? ?(\d+(?:\.\d+)?) ?(\+|[-–] ?[\d.]+)?", level) for level in levels]
    found = [band for band in bands if band]
    if len(found) == len(levels) and any(band[1] or band[3] for band in found):
        found.sort(key=lambda band: (float(band[2]), band[0][0] not in "<≤", band[0][0] in ">≥"))
        return [band[0] for band in found]
    return None
