title: WOLVES as one theory of all its studies
description: >
  Memory lengthens with age and lapses of attention become rarer, each along one curve for all
  studies. The gains keep their released values. The two studies of Mather are held out as well,
  since the baselines have no gaze and all learners are to be fitted to the same values.
studies:
  [smith-yu, smith-yu-2013, vlach-johnson, vlach-debrock-2017, fitneva, suanda, yu-smith-2007,
   yu-zhong-fricker, yurovsky, trueswell, kachergis, vlach-debrock-2019, mather-2011, mather-plunkett]
hold_out: [trueswell, kachergis, vlach-debrock-2019, mather-2011, mather-plunkett]
human: choices.csv   # of Smith & Yu, only the preference for the target
set: {test_onset_ms: 60}   # With the authors' 480, a third of the test trials of kachergis have no look.

free:
  tau_decay: {range: [1000, 30000], scale: log, rises_with: age}
  lapses: {range: [0, 0.8], falls_with: age}
  tau_build: {range: [600, 1500], scale: log}

budget: 48
participants:
  {smith-yu: 16, smith-yu-2013: 8, vlach-johnson: 8, vlach-debrock-2017: 32, fitneva: 24, suanda: 48,
   yu-smith-2007: 12, yu-zhong-fricker: 20, yurovsky: 28, trueswell: 24, kachergis: 6,
   vlach-debrock-2019: 40, mather-2011: 3, mather-plunkett: 20}
