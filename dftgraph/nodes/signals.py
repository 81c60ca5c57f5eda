"""Neural signals: what an electrode or a scanner would pick up from a field.

The definitions are those of Wijeakumar, Ambrose, Spencer and Curtu (2017), Journal of Mathematical
Psychology 76, 212-235, section 6. docs/signals.md says where these differ from theirs.
"""

from typing import Literal

import networkx as nx
import numpy as np
from scipy.special import gammainc

from dftgraph.nodes.base import Context, Inputs, Node, Port, State, register
from dftgraph.nodes.decorators import compilable
from dftgraph.nodes.dimensions import names_of
from dftgraph.nodes.kernels import Separable
from dftgraph.nodes.projections import Projection
from dftgraph.nodes.readouts import Readout
from dftgraph.nodes.stimuli import Noise
from dftgraph.nodes.values import Array, Invalid, Number

# Each haemodynamic response is a sum of gamma densities: their scale in seconds, and the weight of
# each shape. SPM's are 1 and -1/6, which are scaled here so that its area too is 1.
RESPONSES: dict[str, tuple[float, dict[int, float]]] = {
    "gamma": (1.3, {4: 1.0}),
    "spm": (1.0, {6: 6 / 5, 16: -1 / 5}),
}
POTENTIAL = r"\sum_{z \text{ that drive } $source} \operatorname{mean} |z| - $rest"


class Signal(Readout):
    """A read-out of the terms that drive a field."""

    source: Port
    """The field."""
    rest: Number | None = None
    """The summed terms at rest. By default, as measured in a run in which nothing is shown."""


@register("lfp")
class LocalFieldPotential(Signal):
    """The local field potential: how hard a field is driven, by excitation and inhibition alike.

        output = sum over the terms of its input of mean(|term|) - rest

    See [signals.md](signals.md) for what counts as a term.
    """

    stateless = True
    grid_independent = True

    def latex(self) -> str:
        return f"$output = {POTENTIAL}"

    def probes(self, name: str, wiring: nx.MultiDiGraph) -> dict[str, Node]:
        if not wiring.nodes[self.source]["node"].sums_inputs:
            kind = wiring.nodes[self.source]["node"].type_name
            raise Invalid(
                "from", f"{self.source!r} is a {kind}, which no input drives. Name a field."
            )
        probes: dict[str, Node] = {}
        for term, _, port in sorted(wiring.in_edges(self.source, keys=True)):
            node = wiring.nodes[term]["node"]
            gain, origin = _behind_plain_gain(term, wiring)
            # Noise is as large at rest as in a task, so on average it adds nothing above rest.
            if port != "input" or node.silent or isinstance(wiring.nodes[origin]["node"], Noise):
                continue
            pieces = _pieces(origin, wiring)
            probes |= {f"{term} {role}": piece for role, piece in pieces.items()}
            for index, source in enumerate(
                [f"{name}:{term} {role}" for role in pieces] or [origin]
            ):
                probes[f"{term} size {index}"] = MeanSize(source=source, gain=abs(gain))
        return probes

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        sizes = [size for port, size in inputs.items() if port != "source"]
        return sum(sizes, np.array(-(self.rest or 0.0)))


@register("bold")
class Bold(Signal):
    """The BOLD signal of a field: its local field potential through a haemodynamic response.

        output = response conv lfp,    with t in seconds
        gamma: response(t) = G(t; 4, 1.3)
        spm:   response(t) = 1.2 G(t; 6, 1) - 0.2 G(t; 16, 1)
        G(t; n, b) = t^(n - 1) exp(-t / b) / (b^n (n - 1)!)

    It goes on through a reset, since blood flow outlasts a trial.
    """

    outlasts_reset = True
    grid_independent = True

    response: Literal["gamma", "spm"] = "gamma"
    """`gamma` peaks after 3.9 s. `spm`, SPM's canonical one, peaks after 5 s and undershoots."""

    def latex(self) -> str:
        scale, weights = RESPONSES[self.response]
        densities = " ".join(
            rf"{weight:+g} \frac{{t^{{{n - 1}}} e^{{-t / {scale:g}}}}}"
            rf"{{{scale:g}^{{{n}}} \cdot {n - 1}!}}"
            for n, weight in weights.items()
        )
        response = densities.removeprefix("+1 ").removeprefix("+")
        return rf"""$output = H * \left({POTENTIAL}\right)
            H(t) = {response}, \quad t \text{{ in seconds}}"""

    def probes(self, name: str, wiring: nx.MultiDiGraph) -> dict[str, Node]:
        return {"lfp": LocalFieldPotential(source=self.source, rest=self.rest)}

    def stages(self) -> list[str]:
        """A gamma density of shape n is the impulse response of n leaky integrators in a row."""
        return [f"stage {n}" for n in range(1, max(RESPONSES[self.response][1]) + 1)]

    def start(self, context: Context) -> State:
        return {part: np.zeros(()) for part in ["output", *self.stages()]}

    def shares(self, context: Context) -> list[float]:
        """How much of a step in its input has come through 1, 2, ... stages after one update."""
        scale_ms = 1000 * RESPONSES[self.response][0]
        shapes = 1 + np.arange(len(self.stages()))
        return list(map(float, gammainc(shapes, context.dt * context.ms_per_unit / scale_ms)))

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        # The exact solution for a potential that is constant during the update, at any dt.
        chain = [inputs["lfp"], *(state[stage] for stage in self.stages())]
        shares = context.once(self.shares)
        for n, stage in reversed(list(enumerate(self.stages(), 1))):
            state[stage] = chain[n] + sum(
                shares[n - k - 1] * (chain[k] - chain[k + 1]) for k in range(n)
            )
        weights = RESPONSES[self.response][1]
        return sum((w * state[f"stage {n}"] for n, w in weights.items()), np.zeros(()))


class MeanSize(Readout):
    """The absolute value of one term, averaged over its sites."""

    type_name = "term size"
    stateless = True
    grid_independent = True

    gain: Number

    @compilable
    def step(self, inputs: Inputs, state: State, context: Context) -> Array:
        return self.gain * np.mean(np.abs(inputs["source"]))


class OneSign(Projection):
    """Only the excitatory parts of a projection's kernel, or only the inhibitory ones."""

    grid_independent = True

    sign: Literal[1, -1]

    def terms(self, context: Context) -> list[Separable]:
        return [term for term in super().terms(context) if term.gain * self.sign > 0]


def _pieces(name: str, wiring: nx.MultiDiGraph) -> dict[str, Node]:
    """A projection's excitation, inhibition and global term, if they could cancel each other."""
    node, context = wiring.nodes[name]["node"], wiring.nodes[name]["context"]
    if type(node) is not Projection:
        return {}
    same = {key: getattr(node, key) for key in node.model_fields_set - {"to", "global_"}}
    same["over"] = names_of(context.dims)
    pieces: dict[str, Node] = {
        role: OneSign(**same, sign=sign)
        for role, sign in (("excitation", 1), ("inhibition", -1))
        if any(term.gain * sign > 0 for term in node.terms(context))
    }
    if node.global_:
        pieces["global"] = Projection(**same | {"gain": 0.0, "global_": node.global_})
    return pieces if len(pieces) > 1 else {}


def _behind_plain_gain(name: str, wiring: nx.MultiDiGraph) -> tuple[float, str]:
    """Look through a projection that only scales another node, as a graded lesion adds one."""
    node, context = wiring.nodes[name]["node"], wiring.nodes[name]["context"]
    if type(node) is Projection and not (node.global_ or node.window or node.previous_step):
        match node.terms(context):
            case [Separable(gain, ())] if context.dims == context.ports["source"]:
                return gain, node.source
    return 1.0, name
