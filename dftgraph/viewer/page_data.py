"""What the page is told about a model: its plots, its diagram, its changes, and one node."""

import re
from typing import Any

import numpy as np

from dftgraph.draw import diagram
from dftgraph.model import Model
from dftgraph.nodes import Field, Node, Peak
from dftgraph.nodes.dimensions import names_of
from dftgraph.study import Matrix, name_of
from dftgraph.viewer import placed_stimuli
from dftgraph.viewer.controls import Control, as_text, model_controls, node_controls
from dftgraph.viewer.live_simulation import COURSE_STEPS, LiveSimulation
from dftgraph.viewer.model_source import LoadedFiles
from dftgraph.viewer.session import Session

Json = dict[str, Any]


def plotted(model: Model) -> list[str]:
    """The nodes that have a state of their own to show, and the read-outs."""
    return [
        name
        for name, node in model.nodes.items()
        if node.kind == "readout" or not (node.stateless or node.lags or node.kind == "stimulus")
    ]


def summed_inputs(model: Model, name: str) -> list[str]:
    """What adds up to a node's drive, its own lateral and noise terms included."""
    inputs = [
        source for source, _, port in model.wiring.in_edges(name, keys=True) if port == "input"
    ]
    return sorted(inputs, key=lambda source: (source not in model.nodes, source))


def plot(model: Model, name: str) -> Json:
    node, context = model.nodes[name], model.wiring.nodes[name]["context"]
    reported = context.ports["source"][node.axis(context)].name if isinstance(node, Peak) else None
    return {
        "name": name,
        "label": node.label,
        "group": node.group,
        "kind": node.kind,
        "dims": names_of(model.dims(name)),
        "rest": node.h if isinstance(node, Field) else None,
        "reports": reported,
        "receives": node.sums_inputs,
    }


def layout(session: Session) -> Json:
    model = session.whole
    return {
        "title": model.title or session.source.name,
        "name": session.source.name,
        "subject": session.source.subject(session.loaded),
        "dimensions": {name: dim.model_dump() for name, dim in model.dimensions.items()},
        "plots": [plot(model, name) for name in plotted(model)],
        "nodes": list(model.nodes),
        "trials": session.player.menu,
        "msPerStep": model.ms_per_step,
        "history": COURSE_STEPS,
    }


def changes(session: Session) -> Json:
    made, model = session.changes, session.simulation.model
    undone = session.history.latest(session.user_changes)
    return {
        "study": stated_values(session.loaded),
        "values": {path: as_text(value) for path, value in made.values.items()},
        "off": made.off,
        "gone": [name for name in session.whole.nodes if name not in model.nodes],
        "added": {name: list(session.whole.graph.successors(name)) for name in made.added},
        "handles": list(placed_stimuli.handles(model, session.player.held)),
        "redo": undone.name if undone else None,
    }


def stated_values(loaded: LoadedFiles) -> dict[str, list[str]]:
    """The values that a study runs this participant with, under the name of what states them."""
    stated: dict[str, list[str]] = {}
    if study := loaded.study:
        for by, (path, value, _) in study.overrides(loaded.condition, loaded.own):
            if path not in study.file.options:
                who = "variant" if by == "variant" else "study"
                stated.setdefault(who, []).append(f"{path} = {as_text(value)}")
    return stated


def named_places(simulation: LiveSimulation) -> dict[str, list[tuple[float, str]]]:
    """For each dimension, the places that the study has a name for."""
    marks: dict[str, list[tuple[float, str]]] = {dim: [] for dim in simulation.model.dimensions}
    for _, name, position in simulation.names:
        for dim, place in position.items():
            marks.setdefault(dim, []).append((place, name))
    return {dim: sorted(places) for dim, places in marks.items()}


def showing(simulation: LiveSimulation) -> list[str]:
    """The stimuli that are on, with the study's names for them."""
    named = [(e.stimulus, name_of(e, simulation.names)) for e in simulation.active_events]
    return sorted({f"{stimulus} “{name}”" if name else stimulus for stimulus, name in named})


def labelled_map(title: str, matrix: Matrix) -> Json:
    """All of a map but its values. Its `marks` count the cells row by row."""
    marks = [] if matrix.marks is None else np.flatnonzero(matrix.marks).tolist()
    labels = {key: getattr(matrix, key) for key in ("axes", "rows", "columns", "marked")}
    return {"title": title, "marks": marks, **labels}


def running_controls(session: Session, name: str | None) -> list[Control]:
    """The values that run, which for the length of a trial may be that trial's own."""

    def controls_of(model: Model) -> list[Control]:
        return model_controls(model) if name is None else node_controls(model, name)

    usual = controls_of(session.whole)
    if not (values := session.whole.applicable(session.player.changes)):
        return usual
    running = controls_of(session.whole.set(values))
    texts = [(control["keys"], control["text"]) for control in usual]
    for control in running:
        if (control["keys"], control["text"]) not in texts:
            control["follows"] = "set by this trial"
    return running


def inspector(session: Session, name: str | None) -> Json:
    model = session.whole
    if name is None or name not in model.nodes:
        return {
            "name": None,
            "about": model.description,
            "controls": running_controls(session, None),
        }
    node = model.nodes[name]
    summary, _, rest = (type(node).__doc__ or "").partition("\n\n")
    return {
        "name": name,
        "type": node.type_name,
        "about": " ".join(summary.split()),
        "equation": "\n".join(line.strip() for line in rest.split("\n\n")[0].splitlines()).strip(),
        "plot": plot(model, name),
        "controls": running_controls(session, name),
        "inputs": summed_inputs(model, name),
        "reads": list(dict.fromkeys(node.ports.values())),
        "feeds": list(model.graph.successors(name)),
    }


def outline(session: Session) -> list[Any]:
    """All that the diagram shows, so that it is drawn again only when that changes."""

    def appearance(node: Node) -> tuple[Any, ...]:
        signs = [np.sign(getattr(node, key, 0)) for key in ("gain", "global_", "amplitude")]
        parts = [np.sign(part.gain) for part in getattr(node, "kernel", ())]
        return node.type_name, node.group, node.label, node.silent, signs, parts

    model = session.whole
    nodes = [(n, appearance(node), model.dims(n)) for n, node in model.wiring.nodes(data="node")]
    return [nodes, list(model.wiring.edges), session.changes.off, model.title]


def picture(model: Model, off: tuple[str, ...]) -> Json:
    try:
        drawn = diagram(model, remove=off)
        # The page's policy forbids inline styles, which Graphviz uses in gradients.
        svg = re.sub(
            r'(<stop [^>]*)style="stop-color:(#\w+)[^"]*"', r'\1stop-color="\2"', drawn.svg()
        )
        return {"svg": svg, "elements": drawn.elements, "backward": drawn.backward}
    except Exception as error:  # the plots are of use without it
        return {"problem": f"No diagram: {error}"}
