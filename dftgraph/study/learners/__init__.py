"""Whatever answers trials: the study's field model, or a simple learner in its place."""
