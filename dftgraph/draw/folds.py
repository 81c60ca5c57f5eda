"""Rules that shrink a schematic. Each follows from the graph, and none loses a node's name."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from dftgraph.draw.schematic import Arrow, Box, Schematic
from dftgraph.model import Model
from dftgraph.nodes import Stimulus
from dftgraph.nodes.stimuli import Noise

T = TypeVar("T")
MAX_NAMED = 4  # stimuli in the title of one stack


def fold_traces_and_boosts(schematic: Schematic, model: Model) -> Schematic:
    """A trace that serves only its own field becomes a badge. Boosts and noise are left out."""
    boxes, arrows = dict(schematic.boxes), list(schematic.arrows)
    for key, box in schematic.boxes.items():
        node = model.nodes[key]
        if box.form not in ("trace", "stimulus"):
            continue
        links = schematic.links(key)
        others = {end for arrow in links for end in arrow.ends} - {key}
        if len(others) != 1 or model.nodes[owner := min(others)].kind != "field":
            continue
        field, names = boxes[owner], _unique([key], *(arrow.names for arrow in links))
        usual = all(a.sign in ("reads", "excites") for a in links)
        feeds_back = {arrow.source for arrow in links} == {key, owner}
        steady = (
            isinstance(node, Stimulus) and (node.sigma, node.pattern, node.during) == (None,) * 3
        )
        background = isinstance(node, Noise) or (steady and not getattr(node, "event", None))
        if box.form == "trace" and usual and feeds_back and not (field.badge or box.marks):
            boxes[owner] = replace(field, badge=names)
        elif background and not box.marks and all(a.sign != "reads" for a in links):
            boxes[owner] = replace(field, folded=field.folded + names)
        else:
            continue
        del boxes[key]
        arrows = [arrow for arrow in arrows if key not in arrow.ends]
    return Schematic(boxes, arrows)


def join_transforms(schematic: Schematic) -> Schematic:
    """Transforms named `prefix.*` become one diamond. Each path through it keeps one colour."""
    families = [
        keys
        for keys in _classes(
            (key for key in schematic.boxes if "." in key), lambda k: k.rpartition(".")[0]
        )
        if all(schematic.boxes[key].form == "transform" for key in keys)
        and len({len(schematic.boxes[key].dims) for key in keys}) == 1
        and not any(arrow.source in keys and arrow.target in keys for arrow in schematic.arrows)
    ]
    colours = {}
    for key in chain(*families):
        signs = {arrow.sign for arrow in schematic.arrows if arrow.source == key}
        colours[key] = signs.pop() if len(signs) == 1 else "reads"
    arrows = [
        replace(a, sign=colours[a.target]) if a.target in colours and a.sign == "reads" else a
        for a in schematic.arrows
    ]
    titles = {family[0]: family[0].rpartition(".")[0] for family in families}
    return _merged(Schematic(schematic.boxes, arrows), families, titles, stacked=False)


def stack_copies(schematic: Schematic) -> Schematic:
    """Circuits `a.*` and `b.*` that would be drawn alike, links included, are drawn as one."""
    circuits = _classes((key for key in schematic.boxes if "." in key), _prefix, least=1)

    def structure(keys: list[str]) -> Hashable:
        local = {key: (_local(key),) for key in keys}
        links = frozenset(
            (local.get(a.source, a.source), local.get(a.target, a.target), *_style(a))
            for a in schematic.arrows
            if a.source in local or a.target in local
        )
        return links, frozenset((local[key], _look(schematic.boxes[key])) for key in keys)

    stacks = [
        s for copies in _classes(circuits, structure) for s in _classes(chain(*copies), _local)
    ]
    titles = {}
    for stack in stacks:
        own = [schematic.boxes[key].title for key in stack]
        titles[stack[0]] = _listed((_local(title) or title for title in own), ", ")
    return _merged(schematic, stacks, titles)


def stack_siblings(schematic: Schematic) -> Schematic:
    """Nodes named `prefix.*`, or stimuli, that have the very same links are drawn as one."""

    def role(key: str) -> Hashable:
        box = schematic.boxes[key]
        links = frozenset(
            (*(None if end == key else end for end in a.ends), *_style(a))
            for a in schematic.links(key)
        )
        return key.rpartition(".")[0], box.group, box.dims, _look(box), links

    keys = [
        k
        for k, b in schematic.boxes.items()
        if not b.stacked and ("." in k or b.form == "stimulus")
    ]
    stacks = _classes(keys, role, least=3)
    titles = {}
    for stack in stacks:
        prefix = stack[0].rpartition(".")[0]
        many = f"{prefix or 'stimuli'} ({len(stack)})"
        titles[stack[0]] = many if prefix or len(stack) > MAX_NAMED else ",\n".join(stack)
    return _merged(schematic, stacks, titles)


def fold_groups(schematic: Schematic) -> Schematic:
    """Each group of several boxes becomes one box, and the arrows within it are left out."""
    grouped = (key for key, box in schematic.boxes.items() if box.group)
    families = _classes(grouped, lambda key: schematic.boxes[key].group)
    first = {key: family[0] for family in families for key in family}
    # A frame round a single box would only take room.
    boxes = {k: replace(b, group="") for k, b in schematic.boxes.items() if first.get(k, k) == k}
    arrows = [
        replace(a, source=first.get(a.source, a.source), target=first.get(a.target, a.target))
        for a in schematic.arrows
    ]
    inner = [a for a in arrows if a.source == a.target and a.source in first]
    for key, *others in families:
        members = [schematic.boxes[each] for each in (key, *others)]
        boxes[key] = Box(
            names=_unique(*(box.names + box.badge for box in members)),
            form="group",
            title=members[0].group,
            focused=any(box.focused for box in members),
            folded=_unique(
                *(b.folded for b in members), *(a.names for a in inner if a.source == key)
            ),
        )
    return Schematic(boxes, [arrow for arrow in arrows if arrow not in inner])


def merge_arrows(schematic: Schematic, reciprocal: bool) -> Schematic:
    """Arrows that look the same become one, and so may two that run against each other."""
    merged: dict[tuple[str, str], list[Arrow]] = defaultdict(list)
    arrows = [
        replace(
            same[0], names=_unique(*(a.names for a in same)), ways=_unique(*(a.ways for a in same))
        )
        for same in _classes(schematic.arrows, lambda a: (a.source, a.target, *_style(a)), least=1)
    ]
    for arrow in sorted(arrows, key=lambda a: a.sign != "excites"):
        opposite = merged[arrow.target, arrow.source] if arrow.source != arrow.target else []
        for index, other in enumerate(opposite):
            plain = not (other.back or other.note or arrow.note)
            if reciprocal and plain and "silent" not in (arrow.sign, other.sign):
                names = _unique(other.names, arrow.names)
                opposite[index] = replace(
                    other,
                    back=arrow.sign,
                    back_ways=arrow.ways,
                    back_names=arrow.names,
                    names=names,
                )
                break
        else:
            merged[arrow.source, arrow.target].append(arrow)
    return Schematic(schematic.boxes, list(chain(*merged.values())))


def _merged(
    schematic: Schematic,
    families: Sequence[list[str]],
    titles: Mapping[str, str],
    stacked: bool = True,
) -> Schematic:
    """Draw each family of boxes as its first."""
    first = {key: family[0] for family in families for key in family}
    boxes = {key: box for key, box in schematic.boxes.items() if first.get(key, key) == key}
    for family in families:
        members = [schematic.boxes[key] for key in family]
        axes = zip(*(box.dims for box in members), strict=True)
        boxes[family[0]] = replace(
            members[0],
            title=titles[family[0]],
            stacked=stacked,
            group=_listed((box.group for box in members), ", "),
            dims=tuple(_listed(axis, "/") for axis in axes),
            names=_unique(*(box.names for box in members)),
            marks=_unique(*(box.marks for box in members)),
            folded=_unique(*(box.folded for box in members)),
            badge=_unique(*(box.badge for box in members)),
        )
    arrows = [
        replace(a, source=first.get(a.source, a.source), target=first.get(a.target, a.target))
        for a in schematic.arrows
    ]
    return Schematic(boxes, arrows)


def _classes(items: Iterable[T], key: Callable[[T], Hashable], least: int = 2) -> list[list[T]]:
    classes = defaultdict(list)
    for item in items:
        classes[key(item)].append(item)
    return [members for members in classes.values() if len(members) >= least]


def _look(box: Box) -> Hashable:
    return box.form, len(box.dims), box.notes, box.focused, bool(box.badge)


def _style(arrow: Arrow) -> tuple[Hashable, ...]:
    return arrow.sign, arrow.note


def _prefix(name: str) -> str:
    return name.partition(".")[0]


def _local(name: str) -> str:
    return name.partition(".")[2]


def _unique(*lists: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(chain(*lists)))


def _listed(names: Iterable[str], separator: str) -> str:
    unique = [name for name in _unique(names) if name]
    return separator.join(unique if len(unique) < 4 else [unique[0], "…", unique[-1]])
