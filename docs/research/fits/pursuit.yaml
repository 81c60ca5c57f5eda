title: The learner pursuit on the studies of WOLVES
description: >
  The same fitted values as in wolves.yaml. As there, one parameter of memory rises with age, and
  lapses fall with it.
model: pursuit
studies:
  [smith-yu, smith-yu-2013, vlach-johnson, vlach-debrock-2017, fitneva, suanda, yu-smith-2007,
   yu-zhong-fricker, yurovsky, trueswell, kachergis, vlach-debrock-2019]
hold_out: [trueswell, kachergis, vlach-debrock-2019]
human: choices.csv   # of Smith & Yu, only the preference for the target
set: {test_onset_ms: 60}   # With the authors' 480, a third of the test trials of kachergis have no look.

free:
  gamma: {range: [0.01, 1], scale: log, rises_with: age}
  lapses: {range: [0, 0.8], falls_with: age}
  threshold: [0.05, 0.95]
  lambda: {range: [0.001, 0.3], scale: log}

budget: 300
participants: 100
