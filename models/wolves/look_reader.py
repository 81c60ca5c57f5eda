"""From what a trial recorded to where the model looked, or to what the learner chose."""

from dataclasses import replace

import numpy as np
from dftgraph_wolves.design import LookingDesign
from dftgraph_wolves.looks import Chosen, Looked, Naming, smooth
from dftgraph_wolves.recall import recall_nodes, recalled
from dftgraph_wolves.shown import CHOICE, Shown, placed_objects
from scipy.special import expit

from dftgraph import Model
from dftgraph.extending import Array, Recorded


class LookReader:
    """`follow` holds the look nodes that it needs recorded, and what to keep of them."""

    def __init__(self, design: LookingDesign, model: Model) -> None:
        self.model, self.recall_nodes = model, recall_nodes(model)
        looks = [f"look.{p}" for layout in design.layouts for p in layout.positions]
        self.keeps_values = any(phase.graded or phase.one_look for phase in design.phases.values())
        self.follow = dict.fromkeys(looks, "value" if self.keeps_values else "active")
        # One steepness for all, or a shallow node's resting output would beat the others'.
        self.beta = max((getattr(model.nodes[name], "beta", 1) for name in looks), default=1)

    def read(self, recorded: Recorded) -> Looked:
        detail, steps_in = recorded.trial.detail, self.model.steps_in
        detail = detail._replace(listed=detail.listed.as_spoken())
        phase, lasted = detail.phase, recorded.steps(self.model)
        shown, placed = replace(detail.listed, objects=detail.objects), placed_objects(detail)
        namings = self._namings(detail, lasted)
        if CHOICE in recorded.courses:
            return replace(Chosen.of(shown, recorded.courses[CHOICE]), namings=namings)
        if phase.recall:
            kept = {f: recorded.snapshots.get(node) for node, f in self.recall_nodes.items()}
            return Chosen.of(shown, recalled(detail.objects, detail.items, kept, self.model))
        # A look counts for an object from the step at which it appears, even if it began earlier.
        scored = slice(steps_in(phase.display[0]), lasted)
        looks = np.zeros((len(placed), recorded.trial.steps(self.model)), bool)
        outputs = np.zeros(looks.shape)
        nodes = [f"look.{position}" for position in placed]
        # With one side unread, looks to the other would pass for a choice.
        if all(node in recorded.courses for node in nodes):
            courses = [recorded.courses[node][scored] for node in nodes]
            for row, course in enumerate(courses):
                counted = course >= np.max(courses, axis=0) if phase.one_look else True
                on = self._on(course) & counted
                looks[row, scored] = smooth(on, steps_in(phase.smooth_ms)) & counted
                if phase.graded:
                    outputs[row, scored] = counted * expit(self.beta * course.astype(float))
        window = slice(*map(steps_in, phase.window))
        graded = outputs[:, window].sum(axis=1) if phase.graded else None
        return Looked(shown, list(placed), looks, window, self.model.ms_per_step, graded, namings)

    def _namings(self, shown: Shown, lasted: int) -> list[Naming]:
        """The words that had begun when the trial ended, after `lasted` steps."""
        steps, (start, end) = self.model.steps_in, shown.phase.after_word_ms
        delay, length = steps(start), steps(end - start)
        firsts = [(w, steps(span[0]) + delay) for w, span in shown.said if steps(span[0]) < lasted]
        return [Naming(w, slice(k, k + length), shown.items.meanings[w]) for w, k in firsts]

    def _on(self, course: Array) -> Array:
        """Whether a look node is on, from its activation or from the bit that was kept of it."""
        return course >= 0 if self.keeps_values else course
