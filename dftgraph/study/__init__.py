"""Studies: a model, a trial design and measures, run over many simulated participants.

The folders are layers, and each imports only those before it: design, learners, setup, running,
storing, experiments.
"""

from dftgraph.measures.quantities import Curves, Matrix, Quantity, Split
from dftgraph.measures.rings import Ring
from dftgraph.results import Results
from dftgraph.study.design.criteria import Blocks, Criterion
from dftgraph.study.design.events import Events
from dftgraph.study.design.narrator import Named, Narrator, name_of
from dftgraph.study.design.paradigm import PARADIGMS, Context, Paradigm, Scores
from dftgraph.study.design.trials import Reaction, Recorded, Trial, Trials, Trigger
from dftgraph.study.experiments.ablation import ablate
from dftgraph.study.experiments.evaluation import Evaluation
from dftgraph.study.experiments.run_study import Settings, evaluate, run_study
from dftgraph.study.experiments.sweep import sweep
from dftgraph.study.learners.learner import LEARNERS, Learner, LearnerContext
from dftgraph.study.running.cells import Version
from dftgraph.study.running.replay import replay
from dftgraph.study.setup.loading import load_study
from dftgraph.study.setup.study import Study

__all__ = [
    "LEARNERS", "PARADIGMS", "Blocks", "Context", "Criterion", "Curves", "Evaluation", "Events",
    "Learner", "LearnerContext", "Matrix", "Named", "Narrator", "Paradigm", "Quantity", "Reaction",
    "Recorded", "Results", "Ring", "Scores", "Settings", "Split", "Study", "Trial", "Trials",
    "Trigger", "Version", "ablate", "evaluate", "load_study", "name_of", "replay", "run_study",
    "sweep",
]  # fmt: skip
