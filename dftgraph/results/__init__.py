"""What a study, an ablation, a sweep, a fit and a scan give, and the folder that stores it."""

from dftgraph.results.results import Results

__all__ = ["Results"]
