"""The scheduler turns a model into a plan, which belongs to no engine."""

from dftgraph.plan.schedule import Plan, Read, Task, schedule, stream_key

__all__ = ["Plan", "Read", "Task", "schedule", "stream_key"]
