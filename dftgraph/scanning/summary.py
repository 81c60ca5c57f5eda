"""What a scan has found, in words: for the terminal, the report and the notices."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from dftgraph.errors import Notice
from dftgraph.nodes import Stage
from dftgraph.report.text import TextTable, table_of
from dftgraph.results.tables import records
from dftgraph.scanning.final_states import CHANGING, SETTLED
from dftgraph.scanning.holds import always_on, described, stimuli
from dftgraph.scanning.ranges import Range
from dftgraph.scanning.scan_setup import ScanSetup
from dftgraph.scanning.tables import FROM_REST, Tables, of_node

LONG_STEP, NO_INPUT = "long step", "no input"  # kinds of notice, as is CHANGING


def notices_of(setup: ScanSetup, tables: Tables) -> list[Notice]:
    notices = [*setup.model.notices, *_step_notices(setup)]
    for node in setup.nodes:
        if names := setup.inputs_to_hold(node):
            notices.append(Notice(NO_INPUT, _no_input(node, names)))
        states, regimes = of_node(tables["states"], node), of_node(tables["regimes"], node)
        if CHANGING in {*states.state, *regimes.regime}:
            text = f"At some values {node} was still changing, so the scan may miss an edge there."
            notices.append(Notice(CHANGING, text))
    return notices


def conditions(setup: ScanSetup) -> Iterator[str]:
    """Sentences that say what was on, off and frozen."""
    model, on = setup.model, setup.stimuli_on
    if holds := [*always_on(model), *setup.holds]:
        yield f"Held on: {', '.join(map(described, holds))}."
    if off := [name for name in stimuli(model) if name not in on]:
        yield f"Off, unless named in --hold: {', '.join(off)}."
    if moving := [name for name in on if stimuli(model)[name].velocity]:
        yield f"Held still where they start: {', '.join(moving)}."
    if learning := [name for name, node in model.nodes.items() if node.stage == Stage.LEARNING]:
        yield f"Frozen at their initial values: {', '.join(learning)}."


def summary(setup: ScanSetup, tables: Tables) -> str:
    """The text that the command prints."""
    lines, varied = [*conditions(setup), *_step_notices(setup)], setup.ranges[0]
    for node in setup.nodes:
        own = {name: of_node(table, node) for name, table in tables.items()}
        lines += [
            "",
            f"{node}, as {varied.path} goes from {varied.low:g} to {varied.high:g} and back:",
        ]
        lines += _sweep_lines(varied, own)
        lines.append(f"{node}, starting from rest:")
        lines += _regime_lines(varied, own)
        if names := setup.inputs_to_hold(node):
            lines.append(f"  {_no_input('it', names)}")
        if "map" in own:
            found = ", ".join(own["map"].regime.unique())
            lines.append(f"{node}, over {varied.path} and {setup.ranges[1].path}: {found}.")
    return "\n".join(lines).strip()


def text_tables(setup: ScanSetup, tables: Tables) -> list[TextTable]:
    varied = setup.ranges[0]
    edges = [
        {
            "field": edge["node"],
            "direction": edge["direction"],
            varied.label: varied.text(edge["value"]),
            "name": edge["name"],
            "peaks": _peaks(edge),
        }
        for edge in records(tables["instabilities"])
    ]
    regimes = [
        {
            "field": row["node"],
            varied.label: f"{varied.text(row['low'])} to {varied.text(row['high'])}",
            "regime": row["regime"],
        }
        for row in records(tables["regimes"])
    ]
    found = [table_of("Instabilities", edges), table_of("Regimes, starting from rest", regimes)]
    if varied.includes_own:
        own = [
            {"field": node, "regime": _own_regime(varied, of_node(tables["regimes"], node))}
            for node in setup.nodes
        ]
        found.append(table_of(f"At the model's own value, {varied.path} = {varied.own:g}", own))
    return found


def _step_notices(setup: ScanSetup) -> list[Notice]:
    dt, divisor = setup.model.dt, max(setup.step_size.divisor, setup.step_size.needed)
    if divisor == 1:
        return []
    text = (
        f"In part of this range, a run with dt = {dt:g} does not follow the equations: the Euler "
        "step oscillates, diverges or moves an edge. These results are those of the equations. "
        f"Lower dt to {dt / divisor:g} or less for runs."
    )
    return [Notice(LONG_STEP, text)]


def _no_input(field: str, names: list[str]) -> str:
    options = " or ".join(f"--hold {name}" for name in names)
    return f"No input to {field} was on. To see whether one raises a peak, add {options}."


def _sweep_lines(varied: Range, own: Tables) -> Iterator[str]:
    edges = [edge for edge in records(own["instabilities"]) if edge["direction"] != FROM_REST]
    for edge in edges:
        line = f"  {edge['direction']:<4} at {varied.text(edge['value'])}: {edge['name']}"
        if peaks := _peaks(edge):
            line += f" (peaks: {peaks})"
        yield line
    if not edges and CHANGING not in set(own["states"].state):
        yield "  It passes no instability."
    stretches = groupby(records(own["states"]), lambda row: (row["direction"], row["state"]))
    for (direction, state), rows in stretches:
        values = [varied.text(row["value"]) for row in rows]
        if state != SETTLED:
            span = f"from {values[0]} to {values[-1]}"
            yield f"  {direction:<4} {span}: no fixed point is reached; it is {state}"


def _regime_lines(varied: Range, own: Tables) -> Iterator[str]:
    edges = records(own["instabilities"])
    names = {edge["value"]: edge["name"] for edge in edges if edge["direction"] == FROM_REST}
    for row in records(own["regimes"]):
        low = varied.text(row["low"])
        line = f"  {low} to {varied.text(row['high'])}: {row['regime']}"
        if row["low"] in names:
            line += f" (at {low}: {names[row['low']]})"
        yield line
    if varied.includes_own:
        yield f"  The model has {varied.own:g}: {_own_regime(varied, own['regimes'])}."


def _own_regime(varied: Range, regimes: pd.DataFrame) -> str:
    """The regime at the model's own value, and how far that value is from another."""
    row = regimes[regimes.high >= varied.own].iloc[0]
    edges = [end for end in (row.low, row.high) if varied.low < end < varied.high]
    if not edges:
        return str(row.regime)
    margin = min(abs(varied.own - edge) for edge in edges)
    return f"{row.regime}, {varied.text(float(margin))} from the nearest edge"


def _peaks(edge: dict[str, Any]) -> str:
    """It is empty if a count keeps changing."""
    before, after = edge["peaks_before"], edge["peaks_after"]
    if pd.isna(before) or pd.isna(after):
        return ""
    return f"{before:.0f} to {after:.0f}"
