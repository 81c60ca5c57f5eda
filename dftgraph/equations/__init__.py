"""A model's equations and parameter tables, for a methods section. See docs/equations.md."""

from typing import TYPE_CHECKING

from dftgraph.equations.document import Document

if TYPE_CHECKING:
    from dftgraph.model import Model


def equations(model: "Model") -> Document:
    """Write a model's equations and parameter tables, for the methods section of a paper.

    Args:
        model: The model, with the values that you ran.

    Returns:
        A document whose `markdown()` and `latex()` give the text. A notebook shows it typeset.
    """
    from dftgraph.equations.sections import document_of  # `import dftgraph` imports this file

    return document_of(model)


__all__ = ["Document", "equations"]
