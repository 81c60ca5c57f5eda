"""From a study file to the model, the learner and the design of each participant."""
