"""WOLVES and two simple learners beside people on every study, as in docs/results.md.

    python docs/research/comparison.py FOLDER --orders ORDERS

It runs the three fits of docs/research/fits, and then the published orders in the folder ORDERS
(see published_orders.py). FOLDER gets these runs, `estimates.csv`, `summary.csv`, `table.md` and
`results.png`. The same command resumes a stopped run, and adds participants if a fit file asks for
more.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from published_orders import beside_people

from dftgraph import fit, load_study

FITS = Path(__file__).parent / "fits"
ORDERS = "14 published orders"
ON_ORDERS = {"released": 2, "wolves": 2, "associative": 40, "pursuit": 40}  # participants in each
LEARNERS = {  # with a heading, and a colour and marker that stay apart for the colour-blind
    "released": ("Released WOLVES", "#56B4E9", "o"),
    "wolves": ("Fitted WOLVES", "#0072B2", "s"),
    "associative": ("`associative`", "#E69F00", "^"),
    "pursuit": ("`pursuit`", "#CC79A7", "v"),
}
CHANCE = {"suanda": 1 / 4, "yu-smith-2007": 1 / 4, "yu-zhong-fricker": 1 / 4}
CHANCE |= {"trueswell": 1 / 5, "kachergis": 1 / 11}
CHANCE_IN_YUROVSKY = {"single": 1 / 4, "either": 1 / 2, "both": 1 / 6}
VALUE = ["study", "condition", "measure", "paper"]  # which together name one human value


def simulate(folder, orders, jobs):
    """The estimates of each fit, and a row for each learner and human value."""
    estimates, rows, on_orders = {}, [], {"released": load_study("cross-situational")}
    for name in ("associative", "pursuit", "wolves"):
        fitted = fit(FITS / f"{name}.yaml", output=folder / name, jobs=jobs, report=False)
        values = fitted["values"].rename(columns={"human": "people"})
        values = values[values.role != "not fitted"]
        rows.append(values.assign(learner=name))
        if name == "wolves":
            rows.append(values.assign(learner="released", model=values.start, se=values.start_se))
        estimates[name] = fitted["estimates"]
        on_orders[name] = load_study("cross-situational", fitted.best["yu-smith-2007"])
    rows = [each.assign(chance=each.apply(chance_of, axis=1)) for each in rows]
    for name, study in on_orders.items():
        run = {"n": ON_ORDERS[name], "output": folder / f"orders-{name}", "jobs": jobs}
        named = {"study": ORDERS, "measure": "proportion_correct", "paper": "XSLmodels"}
        table = beside_people(study, orders, **run).reset_index()
        rows.append(table.assign(learner=name, role="not fitted", **named))
    columns = [*VALUE, "role", "people", "chance", "learner", "model", "se", "n"]
    return pd.concat(estimates, names=["learner"]).droplevel(1), pd.concat(rows)[columns].round(4)


def chance_of(row):
    """What guessing scores."""
    if row.study == "yurovsky":
        return CHANCE_IN_YUROVSKY[row.measure]
    return CHANCE.get(row.study, 0.5)


def rmse(values):
    """The RMSE of a learner's means, and its standard error if their own errors are independent."""
    errors, spread = (values.model - values.people).to_numpy(), values.se.to_numpy()
    mean = values.groupby(VALUE[:-1]).ngroup()  # Two papers' values may face the same mean.
    again = errors + spread * np.random.default_rng(0).standard_normal((4000, len(errors)))[:, mean]
    return np.sqrt(np.mean(errors**2)), np.sqrt(np.mean(again**2, axis=1)).std()


def table(summary):
    """The RMSE of each learner in each study, and in all that are fitted or held out together."""
    by_all = summary[summary.study.isin(summary[summary.learner == "pursuit"].study)]
    studies = summary[summary.learner == "wolves"].study.unique()
    parts = [(n if n == ORDERS else f"`{n}`", summary[summary.study == n]) for n in studies]
    parts += [(f"**All {role}**", by_all[by_all.role == role]) for role in ("fitted", "held out")]
    headings = ["Study", "Role", "Values", "People's mean", "Chance"]
    headings += [heading for heading, *_ in LEARNERS.values()]
    lines = [headings, ["---"] * len(headings)]
    for name, part in parts:
        people = part[part.learner == "wolves"]
        guess, _ = rmse(people.assign(model=people.chance))
        cells = [
            name,
            people.role.iloc[0],
            len(people),
            f"{people.people.mean():.2f}",
            f"{guess:.3f}",
        ]
        for learner in LEARNERS:
            own = part[part.learner == learner]
            size = "" if name.startswith("**") else f" ({own.n.max():.0f})"
            cells.append("{:.3f} ± {:.3f}".format(*rmse(own)) + size if len(own) else "No gaze")
        lines.append(cells)
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def label_of(value):
    """What tells a value from the others of its study."""
    measure = value.measure.removeprefix("proportion_correct").removeprefix("target_proportion")
    measure = measure.removeprefix("novelty_preference").replace(".window=", " ").strip(".")
    condition = "" if value.condition in ("all", "cross-situational") else value.condition
    words = f"{condition} {measure}".replace("_", " ").replace("=", " ").replace("/", " ")
    return words.strip() or value.paper


def figure(summary):
    """Every value of people, with each learner's mean and standard error on the same line."""
    people = summary[summary.learner == "wolves"]
    columns = [
        ["smith-yu", "smith-yu-2013", "vlach-johnson", "mather-plunkett", "vlach-debrock-2017",
         "fitneva", "suanda", "yu-smith-2007", "yu-zhong-fricker", "yurovsky"],
        ["mather-2011"],
        ["trueswell", "kachergis", "vlach-debrock-2019", ORDERS],
    ]  # fmt: skip
    whole = Figure(figsize=(13, 11), layout="constrained")
    for part, studies in zip(whole.subfigures(1, len(columns)), columns, strict=True):
        heights = [(people.study == study).sum() + 0.3 for study in studies]
        panels = part.subplots(len(studies), sharex=True, height_ratios=heights, squeeze=False)
        for axes, study in zip(panels[:, 0], studies, strict=True):
            draw_study(axes, people[people.study == study], summary)
        axes.set_xlabel("Proportion correct, or of looking")
    whole.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return whole


def draw_study(axes, people, summary):
    lines, role = np.arange(len(people)), people.role.iloc[0]
    axes.vlines(people.people, lines - 0.45, lines + 0.45, "black", linewidth=2.5, label="People")
    axes.vlines(people.chance, lines - 0.5, lines + 0.5, "grey", "dotted", label="Chance")
    for index, (learner, (heading, colour, marker)) in enumerate(LEARNERS.items()):
        own = people[VALUE].merge(summary[summary.learner == learner], "left", VALUE)
        look = {"color": colour, "markersize": 4, "elinewidth": 1, "label": heading.strip("`")}
        axes.errorbar(own.model, lines + 0.2 * index - 0.3, xerr=own.se, fmt=marker, **look)
    axes.set_yticks(lines, [label_of(value) for value in people.itertuples()], fontsize=8)
    axes.set(xlim=(0, 1.02), ylim=(len(people) - 0.5, -0.5))
    axes.set_facecolor("white" if role == "fitted" else "#f3f0e6")
    axes.set_title(f"{people.study.iloc[0]} ({role})", fontsize=9, loc="left", pad=3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--orders", type=Path, required=True)
    parser.add_argument("--jobs", type=int)
    given = parser.parse_args()
    estimates, summary = simulate(given.folder, given.orders, given.jobs)
    estimates.to_csv(given.folder / "estimates.csv")
    summary.to_csv(given.folder / "summary.csv", index=False)
    figure(summary).savefig(given.folder / "results.png", dpi=110)
    (given.folder / "table.md").write_text(table(summary), encoding="utf-8")
    print(table(summary))
