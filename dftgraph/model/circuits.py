"""Circuits: nodes and connections that are stated once and used under several names."""

from collections.abc import Callable, Mapping
from typing import Any

from dftgraph.errors import ModelError, unknown
from dftgraph.files.yaml import Block, locate, validate
from dftgraph.model.parameters import ValueCounter, references, substitute
from dftgraph.model.specs import MAX_NODES, connection_nodes, insert, node_type
from dftgraph.nodes import Names
from dftgraph.nodes.values import Spec

MAX_CIRCUIT_DEPTH = 8
_WIRING_KEYS = ("from", "to", "by", "post", "gate")


class Body(Spec):
    """What a model file and a circuit both hold."""

    nodes: dict[str, Any] = {}  # noqa: RUF012
    """Nodes by name."""
    connections: list[Any] = []  # noqa: RUF012
    """Each makes a projection named `source->target`."""
    use: dict[str, dict[str, Any]] = {}  # noqa: RUF012
    """Copies of circuits, as `prefix: {circuit: NAME, ARGUMENT: VALUE}`."""


class Circuit(Body):
    arguments: Names = ()
    """Names that each use gives a value. Inside, they are written as `$name`."""


class Expansion:
    """Adds the nodes of a file's body, and of every circuit that it uses, to `nodes`."""

    def __init__(self, circuits: Mapping[str, Any], nodes: Block) -> None:
        self.circuits = circuits
        self.nodes = nodes
        self.uses = 0
        self.counter = ValueCounter()

    def add(
        self, body: Block, prefix: str = "", outer: Callable[[str], str] = str, depth: int = 0
    ) -> None:
        own, uses = body.get("nodes", {}), body.get("use", {})
        connections = body.get("connections", [])
        named = {str(line.get("name")) for line in connections if isinstance(line, Mapping)}

        def resolve(name: Any) -> Any:
            """A name means a node of this circuit if there is one, and else one around it."""
            if name is None:
                return None
            if str(name) in own or str(name) in named:
                return f"{prefix}{name}"
            if "->" in str(name):
                return "->".join(map(resolve, str(name).split("->")))
            inner = any(str(name).startswith(f"{use}.") for use in uses)
            return f"{prefix}{name}" if inner else outer(name)

        def rename(spec: Block) -> Block:
            if not prefix:
                return spec
            spec = Block(spec)
            ports = node_type(f"{prefix}*", spec).port_keys().values()
            for key in spec.keys() & {"to", "same_step", "previous_step", *ports}:
                many = isinstance(spec[key], list)
                spec[key] = [resolve(name) for name in spec[key]] if many else resolve(spec[key])
            if "name" in spec:
                spec["name"] = f"{prefix}{spec['name']}"
            spec.setdefault("group", prefix.split(".")[0])
            return spec

        for name, spec in own.items():
            node_type(name, spec, locate(own, name))
            insert(self.nodes, prefix + name, rename(spec), locate(own, name))
        at = locate(body, "connections")
        for name, spec in connection_nodes(connections, at, rename):
            insert(self.nodes, name, spec, locate(spec))
        for name, use in uses.items():
            self.uses += 1
            if depth == MAX_CIRCUIT_DEPTH or len(self.nodes) + self.uses > MAX_NODES:
                limits = f"{MAX_CIRCUIT_DEPTH} levels or {MAX_NODES:,} nodes"
                raise ModelError(f"circuits use circuits past the limit of {limits}", locate(use))
            self.add(self.instance(name, use, own), f"{prefix}{name}.", resolve, depth + 1)

    def instance(self, name: str, use: Block, around: Mapping[str, Any]) -> Block:
        values = dict(use)
        wanted = str(values.pop("circuit", ""))
        if wanted not in self.circuits:
            problem = (
                unknown("circuit", wanted, self.circuits) if wanted else "'circuit' is missing"
            )
            raise ModelError(f"use {name!r}: {problem}", locate(use, "circuit"))
        circuit = validate(Circuit, self.circuits[wanted], f"circuit {wanted!r}")
        arguments = circuit.arguments
        if extra := [key for key in values if key not in arguments]:
            problem = unknown("argument", extra[0], arguments)
            raise ModelError(f"use {name!r}: {problem}", locate(use, extra[0]))
        if missing := [key for key in arguments if key not in values]:
            raise ModelError(f"use {name!r}: the argument {missing[0]!r} is missing", locate(use))
        specs = [s for s in (*circuit.nodes.values(), *circuit.connections) if isinstance(s, dict)]
        wired = references([spec.get(key) for spec in specs for key in _WIRING_KEYS])
        for key in sorted(wired & values.keys()):
            if isinstance(node := values[key], str) and node in circuit.nodes and node in around:
                problem = f"{node!r} names a node both inside and outside the circuit. Rename one."
                raise ModelError(f"use {name!r}: {problem}", locate(use, key))
        body: Block = substitute(self.circuits[wanted], values, partial=True)
        self.counter.add(body, locate(use))
        return body
