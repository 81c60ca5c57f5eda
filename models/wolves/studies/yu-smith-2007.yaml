# An experiment with no Python: this file, and a table of trials from a spreadsheet.
title: "Yu & Smith 2007, 2x2: adults learn 18 words, two at a time"
description: >
  The 2x2 condition of Psychological Science 18(5). Adults meet each of 18 words six times, never
  twice with the same partner, then choose among four objects. The trial list, the timing and the
  human value are those of the WOLVES authors, who assumed the word times and the length of the test.
model: wolves
set: {tau_build: 1000, tau_decay: 15000}   # the authors' values for adults

paradigm: looking
design:
  trials: yu-smith-2007.csv
  phases:
    training:
      positions: [left, right]
      duration_ms: 7000
      display_ms: [0, 6000]
      words_ms: [[1000, 2000], [4000, 5000]]
    test:
      positions: [left, mid_left, mid_right, right]
      foils: 3
      duration_ms: 2000
      display_ms: [0, 1000]
      words_ms: [8, 1000]
      window_ms: 1000
      score: forced_choice

human:
  - {measure: proportion_correct, value: 0.88, paper: Yu & Smith 2007}
fit: {rule: rmse, measures: proportion_correct}
