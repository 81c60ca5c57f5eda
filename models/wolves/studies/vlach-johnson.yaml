title: "Vlach & Johnson 2013: infants learn words that are massed or interleaved"
description: >
  Cognition 127(3). Six words each fill a block of six trials, and six come once in every block.
  The human values are those of the WOLVES authors' analysis script. Departures from the
  experiment, as in that script: one random number sets both the side and the order of words, so
  the massed word leads whenever its object stays put; and an item's foil is always the item three
  places on. Departure from the script: the test lasts 8 s, as for the infants, and not 1 s. The
  authors' time constants are not known, so these are theirs for 16 and 21 months in another study.
model: wolves
set: {tau_build: 1200}

options:   # the authors' script has 1000, and [8, 1000]
  test_ms: 8000
  test_words_ms: [[500, 1500], [2500, 3500], [4500, 5500], [6500, 7500]]

conditions:
  16-months: {age: 1.33, tau_decay: 4500}
  20-months: {age: 1.67, tau_decay: 8000}

paradigm: looking
design:
  trials: vlach
  phases:
    training:
      duration_ms: 5000
      display_ms: [0, 4000]
      words_ms: [[500, 1500], [2500, 3500]]
      keep_order: true
      keep_positions: true
      keep_word_order: true
    test:
      duration_ms: $test_ms + 1000
      display_ms: [0, $test_ms]
      words_ms: $test_words_ms
      smooth_ms: 200
      score: pooled_looking

human:
  - {condition: 16-months, measure: target_proportion.massed,      value: 0.55, paper: Vlach & Johnson 2013}
  - {condition: 16-months, measure: target_proportion.interleaved, value: 0.48, paper: Vlach & Johnson 2013}
  - {condition: 20-months, measure: target_proportion.massed,      value: 0.54, paper: Vlach & Johnson 2013}
  - {condition: 20-months, measure: target_proportion.interleaved, value: 0.55, paper: Vlach & Johnson 2013}
fit: {rule: rmse, measures: [target_proportion.massed, target_proportion.interleaved]}
contrasts:
  - {measure: target_proportion, within: [massed, interleaved]}
