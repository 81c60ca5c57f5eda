"""What the rule for a cosivina class is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dftgraph.cosivina.arrays import Builder, MatlabArray
from dftgraph.cosivina.settings import Element
from dftgraph.nodes import Array

# An element's components. The first is the default, and its node bears the label unless "own" names
# another. A value is zero before update 1, or else is a state. Any other component is a function
# that makes the value for a reader who is late or not.
Outputs = dict[str, MatlabArray | Callable[[bool], MatlabArray]]


@dataclass
class Inputs:
    """An element's inputs, each as that element sees it in the order of the file."""

    element: Element
    read: Callable[[Element, str, str | None], MatlabArray]
    pending: list[Callable[[], None]]
    used: set[int] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.element.inputs)

    def __call__(self, index: int = 0, component: str | None = None) -> MatlabArray:
        if index >= len(self):
            self.element.refuse(f"it needs {index + 1} or more inputs, and has {len(self)}")
        self.used.add(index)
        label, stated = self.element.inputs[index]
        return self.read(self.element, label, component or stated)

    def sum_into(self, builder: Builder, target: MatlabArray) -> None:
        """Feed them all to `target`, once every element exists."""

        def connect() -> None:
            for index in range(len(self)):
                builder.feed(target, self(index))

        self.pending.append(connect)


Rule = Callable[[Builder, Element, Inputs], Outputs]


def fixed(builder: Builder, array: Array | float) -> Callable[[bool], MatlabArray]:
    """A component that never changes, such as a field's `h`."""
    return lambda late: builder.constant(array)
