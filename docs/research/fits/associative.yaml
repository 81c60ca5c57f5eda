title: The learner associative on the studies of WOLVES
description: >
  The same studies, split and ages as in wolves.yaml, less the measures of looking and the two
  studies that have no others. As there, one parameter may follow age.
model: associative
studies:
  [smith-yu, smith-yu-2013, vlach-johnson, vlach-debrock-2017, fitneva, suanda, yu-smith-2007,
   yu-zhong-fricker, yurovsky, trueswell, kachergis, vlach-debrock-2019]
hold_out: [{study: trueswell}, {study: kachergis}, {study: vlach-debrock-2019}]
human: choices.csv   # of Smith & Yu, only the preference for the target
set: {test_onset_ms: 60}

free:
  chi: {range: [0.0001, 10], scale: log, rises_with: age}   # alpha cannot bring it near chance
  alpha: [0.8, 1]
  lambda: [0, 10]

covariates:
  age:   # in years. A range counts as its middle, and adults as 20.
    smith-yu: 1.1
    smith-yu-2013: 1.1
    vlach-johnson/16-months: 1.33
    vlach-johnson/20-months: 1.67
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

budget: 150
participants: 20
