title: "Kachergis, Yu & Shiffrin 2012: adults infer new words from those that they know"
description: >
  Psychonomic Bulletin & Review 19(2). Six pairs are taught early, and then each always comes with
  a new pair. Each word is tested among 11 objects, once for its own (within) and once for its
  partner's (cross). The human values are those of the WOLVES authors' analysis script, which pools
  the 12 cells of the experiment into these four conditions. So each participant here draws one of
  its condition's numbers of repetitions. Departures from the experiment, as in that script: the
  lists of trials are the authors'; looking stands for a click, and the test objects are visible
  for 520 ms; and space is three times as long, with global inhibition as it was and training in
  its left third. Departures from the script: a trial with no look, which so short a display makes
  likely, is counted and left out; and the fit is a true RMSE, not a mean of absolute errors.
model: wolves
set: {age: 20, tau_build: 1000, tau_decay: 15000, space.sites: 300}   # the authors' values

options:
  early: [3, 6, 9]      # how often each pair is shown in that stage: one number, or several to draw from
  late: [3, 6, 9]
  test_onset_ms: 480    # of the objects. The script has 60 steps, where it may have meant 60 ms.

conditions:
  late-3: {late: 3}
  late-6: {late: 6}
  late-9: {late: 9}
  no-early: {early: 0}

paradigm: looking
design:
  trials: kachergis
  arguments: {early: $early, late: $late}
  places:
    {left: 10, right: 90, at_25: 25, at_50: 50, at_75: 75, at_100: 100, at_125: 125, at_150: 150,
     at_175: 175, at_200: 200, at_225: 225, at_250: 250, at_275: 275}
  phases:
    early:
      duration_ms: 9000
      display_ms: [0, 8000]
      words_ms: [[2000, 3000], [5000, 6000]]
      keep_positions: true
    late:
      duration_ms: 9000
      display_ms: [0, 8000]
      words_ms: [[2000, 3000], [5000, 6000]]
      keep_positions: true
    test:
      positions: [at_25, at_50, at_75, at_100, at_125, at_150, at_175, at_200, at_225, at_250, at_275]
      duration_ms: 2000
      display_ms: [$test_onset_ms, 1000]
      words_ms: [8, 1000]
      window_ms: 2000
      score: forced_choice

human: kachergis-human.csv
fit: {rule: rmse, measures: [proportion_correct, proportion_correct.within, proportion_correct.cross]}
