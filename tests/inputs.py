"""Simulated tables as people save them, each with one fault and a known effect of its first target.

The noise is exactly uncorrelated in every sample, so a miss is the fault of the code and never of the seed.
"""

import csv
import json
from itertools import product

import numpy as np
import pandas as pd

TARGETS = ("dose", "response")
NON_LATIN = ["年齢", "запас", "剂量", "لياقة", "απόκριση", "추적", "độ ẩm"]
MARKUP = [
    '<b>age</b> & "group"',
    "=supply+1",
    "dose (mg/kg) *daily*",
    "fit_ness_ [a](b) $x$",
    "response ~ a:b | c",
    "</script>follow -> up",
    "hum;id,ity\\",
]


def noise(rng, rows, count, others=()):
    """Return standard vectors that are uncorrelated with each other and with these other columns."""
    fixed = np.column_stack([np.ones(rows), *others])
    basis = np.linalg.qr(np.hstack([fixed, rng.normal(size=(rows, count))]))[0]
    return basis[:, fixed.shape[1] :].T * rows**0.5


def beside(rng, frame, count):
    return noise(rng, len(frame), count, frame.select_dtypes("number").to_numpy().T)


def trial(rng, effect, rows=800, region=None):
    """supply -> dose <- age -> response <- fitness, dose -> response -> followup, and humidity apart.

    Given a `region` for each row, that is the confounder in place of age.
    """
    levels = () if region is None else [region == "north", region == "west"]
    age, supply, dose, fitness, response, followup, humidity = noise(rng, rows, 7, levels)
    if levels:
        age = 1.9 * levels[0] - 0.4 * levels[1] - 0.5  # no straight line in the levels' order
    dose = 1.4 * age + 1.75 * supply + 1.1 * dose
    response = 3.3 * age + effect * dose + 5.6 * fitness + 3.4 * response
    confounder = {"region": region} if levels else {"age": 55 + 10 * age}
    others = {
        "supply": 30 + 5 * supply,
        "dose": 12 + dose,
        "fitness": 40 + 6 * fitness,
        "response": 60 + response,
        "followup": 25 + 0.42 * response + 2.85 * followup,
        "humidity": 50 + 9 * humidity,
    }
    frame = pd.DataFrame(confounder | others)
    return frame.round({name: 2 if name in TARGETS else 1 for name in frame})


def duplicate_column(rng, effect):
    frame = trial(rng, effect)
    frame.insert(1, "age_months", (12 * frame.age).round(1))
    return frame


def sum_column(rng, effect):
    frame = trial(rng, effect)
    drug, visit = (np.array([[85], [125]]) + 12 * beside(rng, frame, 2)).round().astype(int)
    return frame.assign(drug_cost=drug, visit_cost=visit, total_cost=drug + visit)


def constant_and_empty_columns(rng, effect):
    frame = trial(rng, effect).assign(notes="")
    frame.insert(0, "site_code", 7)
    return frame


def id_and_date_columns(rng, effect):
    frame = trial(rng, effect)
    frame.insert(0, "patient_id", [f"P{10_000 + n}" for n in rng.choice(90_000, len(frame), replace=False)])
    frame.insert(1, "visit_date", np.datetime64("2022-01-01") + rng.integers(730, size=len(frame)))
    return frame


def with_gaps(rng, effect, **spellings):
    """Write each column's spellings over cells of its own rows, drawn at random."""
    frame, rows = trial(rng, effect, 1000).astype(object), iter(rng.permutation(1000))
    for column, cells in spellings.items():
        for cell in cells:
            frame.loc[next(rows), column] = cell
    return frame


def missing_cells(rng, effect):
    return with_gaps(rng, effect, age=[""] * 60, response=[""] * 40)


def na_spellings(rng, effect):
    return with_gaps(
        rng, effect, age=["NA", "N/A", "?", "."] * 12, dose=["NaN", "*", "null", "#N/A", "-"] * 8
    )


def yes_no_text(rng, effect):
    """Each combination of answers gets its expected number of 2,400 rows."""
    rows = []
    for row in product((0, 1), repeat=6):
        young, invited, treated, active, recovered, _ = row
        treating = 0.15 + 0.35 * (young + invited)
        recovering = 0.05 + 0.3 * (young + active) + effect * treated
        chances = np.array([0.5, 0.5, treating, 0.5, recovering, 0.2 + 0.6 * recovered])
        rows += [row] * round(2400 * np.where(row, chances, 1 - chances).prod())
    names = ["young", "invited", "treated", "active", "recovered", "back_at_work"]
    return pd.DataFrame(np.where(rng.permutation(rows), "yes", "no"), columns=names)


def mixed_types(rng, effect):
    return trial(rng, effect, 900, rng.permutation(["east", "north", "west"] * 300))


def more_columns_than_rows(rng, effect):
    frame = trial(rng, effect, 100).drop(columns=["followup", "humidity"])
    genes = {f"gene{n:03}": (50 + 8 * beside(rng, frame, 1)[0]).round(1) for n in range(1, 106)}
    return pd.concat([frame, pd.DataFrame(genes)], axis=1)


def hub_with_24_children(rng, effect):
    frame = trial(rng, effect, 400).drop(columns="humidity")
    heat, stress, *items = beside(rng, frame, 26)
    stress = 34 + 4.8 * heat + 0.63 * frame.followup + 4 * stress
    items = {f"item{n:02}": np.rint(6 + 0.9 * stress + 5.6 * item) for n, item in enumerate(items, 1)}
    return frame.assign(room_heat=(20 + 2 * heat).round(1), stress=stress.round(1), **items)


def with_close_calls(rng, effect):
    """Two more columns hang on the others so weakly that a search which minds the order would show it."""
    frame = trial(rng, effect, 900)
    a, b = beside(rng, frame, 2)
    lab_a = 8 + 0.07 * frame.dose + 0.02 * frame.response + 1.16 * a
    return frame.assign(lab_a=lab_a.round(2), lab_b=(2.6 + 0.76 * lab_a + 0.007 * frame.age + b).round(2))


def title_rows(rng, effect):
    titles = "Dose study: second wave,,,,,,\nAll values simulated,,,,,,\n,,,,,,\n"
    return titles + as_text(trial(rng, effect))


def r_write_csv(rng, effect):
    frame = trial(rng, effect).sort_values("response")
    frame.insert(0, "", [str(row + 1) for row in range(len(frame))])
    return as_text(frame, quoting=csv.QUOTE_NONNUMERIC)


def thousands_separators(rng, effect):
    frame = trial(rng, effect / 60).rename(columns={"age": "income"})
    income = 1000 * frame.income + rng.integers(100, size=len(frame))
    response = 60 * frame.response
    return frame.assign(income=income.map("{:,.0f}".format), response=response.map("{:,.1f}".format))


def bom_crlf(rng, effect):
    """The byte order mark stands before the name of the treatment."""
    return "\ufeff" + as_text(trial(rng, effect).set_index("dose").reset_index(), "\r\n")


def named(names):
    return lambda rng, effect: trial(rng, effect).set_axis(names, axis=1)


def as_text(frame, lineterminator="\n", **options):
    return frame.to_csv(index=False, lineterminator=lineterminator, **options)


def case(file, make, truth, must_mention=(), targets=TARGETS, tolerance=None):
    """With no `truth`, the file must be refused."""
    return make, {
        "file": file,
        "targets": targets,
        "treatment": targets[0],
        "outcome": targets[1],
        "expect": "error" if truth is None else "effect",
        "truth": truth,
        "tolerance": tolerance or (truth and truth / 10),
        "must_mention": must_mention,
    }


CASES = [
    case("clean.csv", trial, 2.0),
    case("no_effect.csv", trial, 0.0, tolerance=0.2),
    # The correlation matrix is singular; in the second, no pair of columns shows it.
    case("duplicate_column.csv", duplicate_column, 1.5, ["age", "age_months"]),
    case("sum_column.csv", sum_column, 2.5, ["total_cost"]),
    # Dropping incomplete rows would drop every row.
    case("constant_and_empty_columns.csv", constant_and_empty_columns, 3.0, ["site_code", "notes"]),
    case("id_and_date_columns.csv", id_and_date_columns, 1.2, ["patient_id", "visit_date"]),
    case("missing_cells.csv", missing_cells, 2.0, ["age", "response"]),
    case("na_spellings.csv", na_spellings, 1.8, ["age", "dose"]),
    case("yes_no_text.csv", yes_no_text, 0.3, targets=("treated", "recovered"), tolerance=0.04),
    # Dropping the confounder, or coding it 0, 1, 2, biases the effect.
    case("mixed_types.csv", mixed_types, 2.0),
    # The whole correlation matrix is singular, yet small tests are valid and no column is redundant.
    case("more_columns_than_rows.csv", more_columns_than_rows, 2.0),
    # PC without pruning does not finish.
    case("hub_with_24_children.csv", hub_with_24_children, 2.0),
    case("column_order_a.csv", with_close_calls, 2.0, tolerance=0.3),
    case("column_order_b.csv", lambda *given: with_close_calls(*given).iloc[:, ::-1], 2.0, tolerance=0.3),
    case("semicolon_decimal_comma.csv", lambda *given: as_text(trial(*given), sep=";", decimal=","), 1.6),
    case("title_rows.csv", title_rows, 2.2),
    # The rows are sorted by the outcome, so R's row names mimic it.
    case("r_write_csv.csv", r_write_csv, 2.8),
    case("workbook.xlsx", trial, 1.4),
    case("bom_crlf.csv", bom_crlf, 2.4),
    case("thousands_separators.csv", thousands_separators, 120.0),
    case("non_latin_names.csv", named(NON_LATIN), 1.7, targets=(NON_LATIN[2], NON_LATIN[4])),
    case("markup_in_names.csv", named(MARKUP), 2.6, targets=(MARKUP[2], MARKUP[4])),
    case("constant_target.csv", lambda rng, _: trial(rng, 0, 200).assign(dose=10), None, ["dose"]),
    case("three_rows.csv", lambda rng, _: trial(rng, 2).head(3), None),
]


def write_inputs(folder):
    """Write each case's file, and what to expect of them all as cases.json."""
    folder.mkdir()
    for make, about in CASES:
        made, path = make(np.random.default_rng(0), about["truth"]), folder / about["file"]
        if path.suffix == ".xlsx":
            made.to_excel(path, sheet_name="trial", index=False)
        else:
            path.write_bytes((made if isinstance(made, str) else as_text(made)).encode())
    (folder / "cases.json").write_text(json.dumps([about for _, about in CASES]))
    return folder
