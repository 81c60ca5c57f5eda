title: "Yurovsky, Yu & Smith 2013: adults learn words with one referent or two"
description: >
  Experiment 1 of Cognitive Science 37(5). On each of 27 trials adults see four objects and hear
  four words. Six words have one referent, six have two, and six have none. People then ranked
  four objects for each word; the model is scored by its looks. Human values are those of the
  WOLVES authors' analysis script. Departures from that script: training and test are shuffled,
  where the script has one order for everyone; and an object that got no look is never chosen, so
  `both` needs a look at each referent.
model: wolves
set: {age: 20, tau_build: 1000, tau_decay: 15000}
fitted: >
  The time constants are the WOLVES authors' values for adults. A sweep of tau_decay against the
  human data of this study found none that fits clearly better.

options:
  fixed_order: false   # true runs both phases in the order of the authors' script
  test_ms: 3000        # as in that script. People had no limit.
  test_words_ms: [[0, 800], [1100, 1900], [2200, 3000]]
  window_ms: 3000      # the 2018 paper scores the first 1000 ms

paradigm: looking
design:
  trials: yurovsky
  phases:
    training:
      positions: [left, mid_left, mid_right, right]
      duration_ms: 12000
      words_ms: [[2000, 3000], [4000, 5000], [6000, 7000], [8000, 9000]]
      keep_order: $fixed_order
    test:
      positions: [left, mid_left, mid_right, right]
      duration_ms: $test_ms
      words_ms: $test_words_ms
      keep_order: $fixed_order
      reset: true
      window_ms: $window_ms
      graded: true   # summed look output, as in the authors' script, but only of real looks
      score: yurovsky

human:
  - {measure: single, value: 0.454, paper: Yurovsky et al. 2013}
  - {measure: either, value: 0.698, paper: Yurovsky et al. 2013}
  - {measure: both,   value: 0.301, paper: Yurovsky et al. 2013}

fit: {rule: rmse, measures: [single, either, both]}
published: {paper: WOLVES 2018, fit: 0.1228}
