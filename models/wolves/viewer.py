"""The viewer's panel for WOLVES: the objects, the word being heard, and where the model looks."""

import math
from collections.abc import Iterator

import numpy as np
from dftgraph_wolves.shown import Shown

from dftgraph import Event, Model
from dftgraph.extending import Dimension, LiveSimulation, Panel, Shape, name_of

WIDTH, HEIGHT = 360, 218
SCREEN_HEIGHT, OBJECT_Y, EYES_Y = 104, 52, 142
RADIUS = 24  # of an object, unless its neighbours leave less room
FONT_SIZE, LETTER_WIDTH = 16, 0.55  # the second as a share of the first
REACH = 0.1  # the share of space within which a look counts as one at an object
INK, LIGHT, GREEN = "#26303b", "#ffe9a3", "#15803d"


def suits(model: Model) -> bool:
    stimuli = {*model.listeners, *model.removed_stimuli}
    return {"object", "word"} <= stimuli and {"space", "word"} <= model.dimensions.keys()


def gaze(simulation: LiveSimulation) -> float | None:
    """The place of the peak of retinal attention, which the look nodes read."""
    if "retinal_attention" not in simulation.model.nodes:
        return None
    activation = simulation["retinal_attention"]
    places = simulation.model.dimensions["space"].coordinates
    return float(places[activation.argmax()]) if activation.max() > 0 else None


def draw(simulation: LiveSimulation) -> Iterator[Shape]:
    space, events = simulation.model.dimensions["space"], simulation.active_events
    objects = [event for event in events if event.stimulus == "object"]
    place = gaze(simulation)
    aim = None if place is None else _across(space, place)
    yield Shape("rect", {"width": WIDTH, "height": SCREEN_HEIGHT, "rx": 8, "fill": "#eef1f5"})
    if aim is not None:
        beam = f"{WIDTH / 2},{EYES_Y} {aim - 26},{OBJECT_Y + 20} {aim + 26},{OBJECT_Y + 20}"
        yield Shape("polygon", {"points": beam, "fill": LIGHT})
        spot = {"cx": aim, "cy": OBJECT_Y, "r": RADIUS + 7}
        yield Shape("circle", {**spot, "fill": LIGHT, "stroke": "#e0a800"})
    yield from _screen(simulation, objects)
    yield from _face(aim)
    words = [_description(simulation, event) for event in events if event.stimulus == "word"]
    if words:
        yield Shape("rect", {"y": HEIGHT - 43, "width": WIDTH, "height": 22, "fill": "#d7e8ff"})
    yield _text(WIDTH / 2, HEIGHT - 26, f"hears {', '.join(words)}" if words else "silence", WIDTH)
    yield _text(WIDTH / 2, HEIGHT - 5, _looking(simulation, objects, place), WIDTH)


def _description(simulation: LiveSimulation, event: Event) -> str:
    """A word or an object by the study's name, or else by where it lies in the model."""
    if name := name_of(event, simulation.names):
        return f"{event.stimulus} “{name}”"
    place = event.position.get("word" if event.stimulus == "word" else "space", 0)
    return f"the {event.stimulus} at {place:g}"


def _looking(simulation: LiveSimulation, objects: list[Event], place: float | None) -> str:
    if place is None:
        return "looks away"
    space = simulation.model.dimensions["space"]
    distances = space.distance(place, space.ring)

    def gap(event: Event) -> float:
        return float(np.interp(event.position.get("space", place), space.coordinates, distances))

    near = [event for event in objects if gap(event) <= REACH * space.sites * space.spacing]
    return f"looks at {_description(simulation, min(near, key=gap)) if near else 'an empty place'}"


def _screen(simulation: LiveSimulation, objects: list[Event]) -> Iterator[Shape]:
    """Each object, with its name beneath it and the word "target" above it if it is one."""
    model = simulation.model
    shown = simulation.trial.detail if simulation.trial else None
    targets = shown.listed.targets if isinstance(shown, Shown) else ()
    centres = [_across(model.dimensions["space"], e.position.get("space", 0.0)) for e in objects]
    gap = max(np.diff(sorted(set(centres))).min(initial=WIDTH), RADIUS)
    for event, centre in zip(objects, centres, strict=True):
        yield _object(model, event, centre, min(gap / 2, RADIUS))
        room = min(gap, 2 * centre, 2 * (WIDTH - centre))
        if name := name_of(event, simulation.names):
            yield _text(centre, SCREEN_HEIGHT - 7, name, room)
        if name in targets:
            yield _text(centre, 16, "target", room, GREEN)


def _fraction(dimension: Dimension, position: float) -> float:
    return (position - dimension.stated.start) / (dimension.sites * dimension.spacing)


def _across(space: Dimension, position: float) -> float:
    return RADIUS / 2 + (WIDTH - RADIUS) * _fraction(space, position)


def _object(model: Model, event: Event, centre: float, radius: float) -> Shape:
    """Color is the hue. Shape sets how many lobes the outline has, and how deep they are."""
    color, shape = (
        _fraction(model.dimensions[name], event.position[name]) if name in event.position else 0.0
        for name in ("color", "shape")
    )
    depth, lobes = math.modf(6 * (shape % 1))
    angles = np.linspace(0, 2 * np.pi, 96, endpoint=False)
    radii = radius * (1 - (0.08 + 0.27 * depth) * (1 - np.cos((lobes + 3) * angles)))
    outline = zip(centre + radii * np.sin(angles), OBJECT_Y - radii * np.cos(angles), strict=True)
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in outline)
    fill = f"hsl({360 * color:.0f} 75% 55%)"
    return Shape("polygon", {"points": points, "fill": fill, "stroke": INK})


def _face(aim: float | None) -> Iterator[Shape]:
    middle = WIDTH / 2
    yield Shape("circle", {"cx": middle, "cy": EYES_Y, "r": 30, "fill": "#dfe4ea", "stroke": INK})
    angle = math.pi if aim is None else math.atan2(aim - middle, EYES_Y - OBJECT_Y)
    for x in (middle - 13, middle + 13):
        yield Shape("circle", {"cx": x, "cy": EYES_Y - 6, "r": 10, "fill": "white", "stroke": INK})
        pupil = {"cx": x + 5 * math.sin(angle), "cy": EYES_Y - 6 - 5 * math.cos(angle)}
        yield Shape("circle", {**pupil, "r": 4.5, "fill": INK})


def _text(x: float, y: float, text: str, room: float, color: str = INK) -> Shape:
    """Text that is centred on `x`, and small enough to be no wider than `room`."""
    size = min(FONT_SIZE, room / (LETTER_WIDTH * len(text)))
    look = {"text-anchor": "middle", "font-size": f"{size:.1f}", "fill": color}
    return Shape("text", {"x": x, "y": y, **look}, text)


panel = Panel("What it sees and hears", (WIDTH, HEIGHT), suits, draw)
