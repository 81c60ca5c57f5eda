title: WOLVES as one theory of all its studies
description: >
  Memory lasts longer with age, on one curve for all studies, and four further values are shared.
  The three studies that are held out were chosen before any fitting, and are scored once.
studies:
  [smith-yu, smith-yu-2013, vlach-johnson, mather-2011, mather-plunkett, vlach-debrock-2017, fitneva,
   suanda, yu-smith-2007, yu-zhong-fricker, yurovsky, trueswell, kachergis, vlach-debrock-2019]
hold_out: [{study: trueswell}, {study: kachergis}, {study: vlach-debrock-2019}]
human: looking.csv   # what counts of Smith & Yu, and Yurovsky's `both` by time above threshold
set: {test_onset_ms: 60}   # With the authors' 480, a third of the test trials of kachergis have no look.

free:   # In pilot runs, looking or the adults' learning broke down not far beyond these ranges.
  tau_decay: {range: [500, 30000], scale: log, rises_with: age}
  tau_build: {range: [500, 1500], scale: log}
  "*.word_binding->*.contrast.gain": [12, 28]
  "*.word_binding_trace->*.word_binding.gain": [3, 6]
  "*.scene_attention->*.peak_detector.gain": [0.033, 0.039]

covariates:
  age:   # in years. A range counts as its middle, and adults as 20.
    smith-yu: 1.1
    smith-yu-2013: 1.1
    mather-2011/9-14-months/silent: 0.96
    mather-2011/9-14-months/labelling: 0.96
    mather-2011/15-19-months/silent: 1.42
    mather-2011/15-19-months/labelling: 1.42
    mather-2011/16-months/silent: 1.33
    mather-2011/16-months/labelling: 1.33
    mather-2011/21-months/silent: 1.75
    mather-2011/21-months/labelling: 1.75
    vlach-johnson/16-months: 1.33
    vlach-johnson/20-months: 1.67
    mather-plunkett: 1.83
    vlach-debrock-2017: 3.5
    vlach-debrock-2019: 4.4
    fitneva/4-years/low: 4
    fitneva/4-years/high: 4
    suanda: 6
    fitneva/10-years/low: 10
    fitneva/10-years/high: 10
    fitneva/adults/low: 20
    fitneva/adults/high: 20
    yu-smith-2007: 20
    yu-zhong-fricker: 20
    yurovsky: 20
    trueswell: 20
    kachergis: 20

budget: 39
participants:
  {smith-yu: 24, smith-yu-2013: 12, vlach-johnson: 12, mather-2011: 6, mather-plunkett: 40,
   vlach-debrock-2017: 56, fitneva: 36, suanda: 80, yu-smith-2007: 20, yu-zhong-fricker: 32,
   yurovsky: 70, trueswell: 50, kachergis: 16, vlach-debrock-2019: 100}
