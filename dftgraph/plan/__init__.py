"""A plan states a model's step exactly, and belongs to no engine. See docs/internals.md."""

from dftgraph.plan.passes import PASSES
from dftgraph.plan.schedule import NODE_PASSES, Plan, schedule
from dftgraph.plan.task import Read, Task, stream_key

__all__ = ["NODE_PASSES", "PASSES", "Plan", "Read", "Task", "schedule", "stream_key"]
