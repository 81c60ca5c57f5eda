"""Studies, ablations and sweeps. Each chooses versions of a study, runs them, and analyses them.

To follow one from its command to its report, read `ablation.py` or `sweep.py`, then `run_study.py`,
then `evaluation.py`.
"""
