title: "Vlach & DeBrock 2019: four-year-olds learn words that are massed or interleaved"
description: >
  Journal of Experimental Psychology: Learning, Memory, and Cognition 45(4). Children of 47 to 58
  months have the training of Vlach & Johnson 2013, and then choose between two objects. The human
  values are those of the WOLVES authors' analysis script, as shares of six words. Departures from
  the experiment, as in that script: no delay before the test is simulated; one second of looking
  stands for pointing; one random number sets both the side and the order of words; and an item's
  foil is always the item three places on. Departure from the script: a trial with no look is left
  out, and not counted as wrong.
model: wolves
set: {age: 4.4, tau_build: 1200, tau_decay: 3000}   # the authors' values for four-year-olds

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
      duration_ms: 2000
      display_ms: [0, 1000]
      words_ms: [8, 1000]
      smooth_ms: 200
      score: forced_choice

human:   # 3.556 and 4.111 words, with SDs of 1.042 and 0.900 among 18 children
  - {measure: proportion_correct.massed,      value: 0.5927, se: 0.0409, paper: Vlach & DeBrock 2019}
  - {measure: proportion_correct.interleaved, value: 0.6852, se: 0.0354, paper: Vlach & DeBrock 2019}
fit: {rule: rmse, measures: [proportion_correct.massed, proportion_correct.interleaved]}
contrasts:
  - {measure: proportion_correct, within: [massed, interleaved]}
