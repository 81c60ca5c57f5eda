title: "Trueswell, Medina, Hafri & Gleitman 2013: adults guess a word's object on every trial"
description: >
  The five-referent experiment of Cognitive Psychology 66. Adults hear each of 12 words in five
  rounds, and each time choose among five objects. The human values are those of the WOLVES
  authors' analysis script. Departures from the experiment: the first second of looking stands for
  a click, and the length of the word and the positions are the authors', and appear to be tuned.
  Departures from their script: a word's foils are drawn again when the draw reaches a dead end,
  where the script goes on unchecked; and a look between two positions counts only for the one
  whose look node is the more active. A baseline learns from each trial before it answers.
model: wolves
set: {age: 20, tau_build: 1000, tau_decay: 15000}   # the authors' values for this study

options:   # the authors' prediction has 6000, and [[8, 1500], [2500, 3250], [4250, 5000]]
  display_ms: 2400
  words_ms: [[8, 2000]]

paradigm: looking
design:
  trials: trueswell
  places: {far_left: 15, near_left: 35, middle: 50, near_right: 65, far_right: 85}
  phases:
    training:
      positions: [far_left, near_left, middle, near_right, far_right]
      duration_ms: $display_ms + 1000
      display_ms: [0, $display_ms]
      words_ms: $words_ms
      keep_order: true
      teaches: true
      window_ms: 1000
      one_look: true
      score: [forced_choice, previous_answer]
      by: block

human: trueswell-human.csv
fit: {rule: rmse, measures: [proportion_correct, correct_after_right, correct_after_wrong]}
contrasts:
  - {within: [correct_after_right, correct_after_wrong]}
