title: "Yu & Smith 2007: adults learn 18 words, two, three or four at a time"
description: >
  Psychological Science 18(5). Adults meet each of 18 words six times, then choose among four
  objects. The human values are those of the WOLVES authors' analysis script.
  Departures from the experiment: the lists of trials are the WOLVES authors', with fewer chance
  co-occurrences than the original ones; they assumed the times of the words; and one second of
  looking stands for a click. Departure from their script: it resets the fields before each trial
  in 4x4 only, which confounds the conditions. Here all are treated alike.
model: wolves
set: {age: 20, tau_build: 1000, tau_decay: 15000}   # the authors' values for adults

options:
  size: 2
  speed: 1       # 3 gives the authors' prediction, in which all times are a third as long
  reset: false   # true returns the fields to rest before each trial, as the script does in 4x4

conditions: {2x2: {size: 2}, 3x3: {size: 3}, 4x4: {size: 4}}
seeded_as: {2x2: all}

paradigm: looking
design:
  trials: yu-smith-2007
  arguments: {size: $size}
  phases:
    training:
      positions: [left, mid_left, mid_right, right]
      duration_ms: 13000 / $speed
      display_ms: [0, 12000 / $speed]
      words_ms:
        [[1000 / $speed, 2000 / $speed], [4000 / $speed, 5000 / $speed],
         [7000 / $speed, 8000 / $speed], [10000 / $speed, 11000 / $speed]]
      sizes:
        2: {positions: [left, right], duration_ms: 7000 / $speed, display_ms: [0, 6000 / $speed]}
        3: {positions: [left, center, right], duration_ms: 10000 / $speed, display_ms: [0, 9000 / $speed]}
      reset: $reset
    test:
      each_word: true
      positions: [left, mid_left, mid_right, right]
      foils: 3
      duration_ms: 2000 / $speed
      display_ms: [0, 1000 / $speed]
      words_ms: [8, 1000 / $speed]
      reset: $reset
      score: forced_choice

human:
  - {condition: 2x2, measure: proportion_correct, value: 0.88, paper: Yu & Smith 2007}
  - {condition: 3x3, measure: proportion_correct, value: 0.76, paper: Yu & Smith 2007}
  - {condition: 4x4, measure: proportion_correct, value: 0.53, paper: Yu & Smith 2007}
fit: {rule: rmse, measures: proportion_correct}
