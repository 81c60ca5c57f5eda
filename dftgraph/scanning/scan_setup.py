"""What a scan varies, holds on and looks at. All of it is checked before anything runs."""

from collections.abc import Mapping, Sequence

from dftgraph.errors import InputError, Location
from dftgraph.model import Model
from dftgraph.nodes import Field
from dftgraph.scanning.held_model import HeldModel, reaching, upstream
from dftgraph.scanning.holds import Hold, always_on, nodes_showing, resolve, stimuli
from dftgraph.scanning.ranges import Range, range_of, with_values
from dftgraph.scanning.step_size import StepSize
from dftgraph.simulation.arguments import whole

POINTS = {1: 41, 2: 21}  # along each parameter, by the number of parameters
MAX_POINTS = 100_000  # in all


class ScanSetup:
    """The arguments of `scan`, checked."""

    def __init__(
        self,
        model: Model,
        vary: Mapping[str, Sequence[float]],
        hold: Sequence[Hold],
        nodes: Sequence[str],
        points: int | None,
        engine: str,
    ) -> None:
        if not isinstance(vary, Mapping) or len(vary) not in POINTS:
            raise InputError("a scan varies one or two parameters, each from a low to a high value")
        self.points = whole("points", POINTS[len(vary)] if points is None else points, 2)
        if self.points ** len(vary) > MAX_POINTS:
            raise InputError(f"a scan has a limit of {MAX_POINTS:,} points in all")
        self.model, self.engine, self.step_size = model, engine, StepSize()
        self.holds = [resolve(model, each) for each in hold]
        self.nodes = _chosen(model, nodes)
        self._reaching = reaching(model, self.nodes)  # which is quicker to change than the whole
        self.ranges = [range_of(model, path, ends) for path, ends in vary.items()]
        for varied in self.ranges:
            self._require_effect(varied)

    def at(self, *values: float) -> HeldModel:
        """The model with these values of the first parameter and, if given, the second."""
        changes = {varied.path: value for varied, value in zip(self.ranges, values, strict=False)}
        acting = {path: changes[path] for path in self._reaching.applicable(changes)}
        return self._held(with_values(self._reaching, acting), self.nodes)

    @property
    def stimuli_on(self) -> list[str]:
        holds = [*always_on(self.model), *self.holds]
        return [name for hold in holds for name in nodes_showing(self.model, hold)]

    def inputs_to_hold(self, node: str) -> list[str]:
        """If no input to a field is on, the names for --hold of those that could be."""
        varied, sources = self.ranges[0], upstream(self.model, [node])
        for value in (varied.low, varied.high):
            if any(sources.intersection(patterns) for patterns in self.at(value).inputs):
                return []
        off = sources.difference(self.stimuli_on)
        names = [
            stimulus.event or name
            for name, stimulus in stimuli(self.model).items()
            if name in off and stimulus.amplitude >= 0
        ]
        return list(dict.fromkeys(names))

    def _held(self, model: Model, followed: Sequence[str]) -> HeldModel:
        return HeldModel(model, self.model, self.holds, followed, self.engine, self.step_size)

    def _require_effect(self, varied: Range) -> None:
        """If the parameter acts only through stimuli that are off, hold those on."""
        # The ends alone would not do, since on a ring they may be one place.
        inside = {r.path: r.allowed(r.low + 0.618 * (r.high - r.low)) for r in self.ranges}
        models = [
            with_values(self.model, inside | {varied.path: end})
            for end in (varied.low, varied.high)
        ]
        models.append(with_values(self.model, inside))

        def has_effect() -> bool:
            first, *others = (self._held(model, _chosen(model, ())) for model in models)
            return not all(map(first.acts_like, others))

        if has_effect():
            return
        for name in stimuli(self.model):
            if name not in self.stimuli_on and models[0].nodes[name] != models[1].nodes[name]:
                self.holds.append(resolve(self.model, name))
        if not has_effect():
            raise InputError(
                "this changes nothing in a scan, which has no noise, learning, moving stimuli or "
                "read-outs, and chooses its own dt. An event's own amplitude or position also "
                "takes the place of its stimulus's.",
                Location(f"vary {varied.path}"),
            )


def _chosen(model: Model, patterns: Sequence[str]) -> list[str]:
    fields = [name for name, node in model.nodes.items() if isinstance(node, Field)]
    if not fields:
        raise InputError("a scan follows the peaks of fields, and this model has no field")
    for pattern in patterns:
        if not set(model.select(pattern)) & set(fields):
            raise InputError(f"{pattern!r} is no field, so it has no peaks to follow")
    return [name for name in model.select(*patterns) if name in fields] or fields
