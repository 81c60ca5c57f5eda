title: The learner associative on the studies of WOLVES
description: >
  The same fitted values as in wolves.yaml. As there, one parameter of memory rises with age, and
  lapses fall with it.
model: associative
studies:
  [smith-yu, smith-yu-2013, vlach-johnson, vlach-debrock-2017, fitneva, suanda, yu-smith-2007,
   yu-zhong-fricker, yurovsky, trueswell, kachergis, vlach-debrock-2019]
hold_out: [trueswell, kachergis, vlach-debrock-2019]
human: choices.csv   # of Smith & Yu, only the preference for the target
set: {test_onset_ms: 60}   # With the authors' 480, a third of the test trials of kachergis have no look.

free:
  chi: {range: [0.0001, 10], scale: log, rises_with: age}   # alpha cannot bring it near chance
  lapses: {range: [0, 0.8], falls_with: age}
  alpha: [0.8, 1]
  lambda: [0, 10]

budget: 300
participants: 100
