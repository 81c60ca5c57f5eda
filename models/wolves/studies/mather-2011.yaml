title: "Mather, Schafer & Houston-Price 2011: a label slows infants' turn to novelty"
description: >
  British Journal of Developmental Psychology 29(4). Each trial shows a familiar object beside a
  new one, in silence or with a word. Experiment 1 has one familiar object and 30 trials, and
  Experiment 2 has four and 24. The human values are those of the WOLVES authors' analysis script,
  as proportions. Departures from the experiment, as in that script: three fields are noisier than
  in the other studies, and 31 feature values lie so close together that a new object can overlap
  earlier ones. Departures from the script: those values are evenly spaced round the ring, and a
  trial with no look is left out.
model: wolves
set:   # the authors' values, as are those of tau_decay
  tau_build: 1200
  inhibition_of_return.noise.strength: 1.3
  "*.working_memory.noise.strength": 2

between:
  infants:   # Experiment 1, and then Experiment 2
    9-14-months:  {age: 0.96, tau_decay: 800,  experiment: 1, display_ms: 6000, words_ms: [[600, 1100], [3200, 3700]]}
    15-19-months: {age: 1.42, tau_decay: 4500, experiment: 1, display_ms: 6000, words_ms: [[600, 1100], [3200, 3700]]}
    16-months:    {age: 1.33, tau_decay: 4500, experiment: 2, display_ms: 5000, words_ms: [[1500, 2200], [3000, 3700]]}
    21-months:    {age: 1.75, tau_decay: 8000, experiment: 2, display_ms: 5000, words_ms: [[1500, 2200], [3000, 3700]]}
  sound:
    silent:    {labelled: false}
    labelling: {labelled: true}

paradigm: looking
design:
  trials: mather-2011
  arguments: {experiment: $experiment, labelled: $labelled}
  feature_values: 31
  phases:
    opening:
      duration_ms: $display_ms + 1000
      display_ms: [0, $display_ms]
      words_ms: $words_ms
      keep_order: true
      keep_positions: true
    viewing:
      duration_ms: $display_ms + 1000
      display_ms: [0, $display_ms]
      words_ms: $words_ms
      keep_order: true
      keep_positions: true
      score: novelty
      by: block

human: mather-2011-human.csv
fit: {rule: rmse, measures: novelty_preference}
contrasts:
  - {measure: novelty_preference, between: [silent, labelling]}
