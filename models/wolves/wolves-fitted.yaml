# The estimates of docs/research/fits/wolves.yaml. They fit people no better than the released
# values do, and predict the held-out studies worse: see docs/results.md.
# `tau_decay` follows age, so a study of your own has to set it from the nearest age below.
title: "WOLVES with the estimates of one joint fit to eleven studies"
base: wolves
set:
  tau_build: 1314.6
  "*.word_binding->*.contrast.gain": 20.526
  "*.word_binding_trace->*.word_binding.gain": 5.6825
  "*.scene_attention->*.peak_detector.gain": 0.0355697
studies:
  smith-yu: {tau_decay: 893.61}
  smith-yu-2013: {tau_decay: 893.61}
  vlach-johnson/16-months: {tau_decay: 893.61}
  vlach-johnson/20-months: {tau_decay: 893.63}
  mather-2011/9-14-months/silent: {tau_decay: 893.61}
  mather-2011/9-14-months/labelling: {tau_decay: 893.61}
  mather-2011/15-19-months/silent: {tau_decay: 893.62}
  mather-2011/15-19-months/labelling: {tau_decay: 893.62}
  mather-2011/16-months/silent: {tau_decay: 893.61}
  mather-2011/16-months/labelling: {tau_decay: 893.61}
  mather-2011/21-months/silent: {tau_decay: 893.63}
  mather-2011/21-months/labelling: {tau_decay: 893.63}
  mather-plunkett: {tau_decay: 893.64}
  vlach-debrock-2017: {tau_decay: 895.08}
  fitneva/4-years/low: {tau_decay: 896.48}
  fitneva/4-years/high: {tau_decay: 896.48}
  fitneva/10-years/low: {tau_decay: 1073.6}
  fitneva/10-years/high: {tau_decay: 1073.6}
  fitneva/adults/low: {tau_decay: 16572.0}
  fitneva/adults/high: {tau_decay: 16572.0}
  suanda: {tau_decay: 912.52}
  yu-smith-2007: {tau_decay: 16572.0}
  yu-zhong-fricker: {tau_decay: 16572.0}
  yurovsky: {tau_decay: 16572.0}
  trueswell: {tau_decay: 16572.0}
  kachergis: {test_onset_ms: 60, tau_decay: 16572.0}
  vlach-debrock-2019: {tau_decay: 898.15}
  cross-situational: {tau_decay: 16572.0}
