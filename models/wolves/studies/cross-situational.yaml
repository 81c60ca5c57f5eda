title: "Cross-situational word learning by adults, from a table of trials"
description: >
  Give your own table with --set trials=FILE.csv. Without that, a small example runs. Its rows are
  the training trials in order, with up to four words and four objects each, and 30 of each in a
  condition. Afterwards each word is heard once, and the choice is among all objects. Departures
  from an experiment: a trial has the timing that the WOLVES authors assumed for one of its size in
  Yu & Smith 2007; positions and the order of words are shuffled; and the test shows no objects.
  The model hears the word for one second, from rest and with the traces of training, and chooses
  the object whose features are then most active in its word-binding fields. For more than 18 words
  or objects, the model's dimensions are lengthened.
model: wolves
set: {age: 20, tau_build: 1000, tau_decay: 15000}   # the authors' values for adults

options:
  trials: cross-situational-example.csv
  keep_order: true   # false shuffles the rows for each participant

paradigm: looking
design:
  trials: $trials
  widen_to: 30
  phases:
    training:
      positions: [left, mid_left, mid_right, right]
      duration_ms: 13000
      display_ms: [0, 12000]
      words_ms: [[1000, 2000], [4000, 5000], [7000, 8000], [10000, 11000]]
      sizes:
        1: {positions: [center], duration_ms: 4000, display_ms: [0, 3000]}
        2: {positions: [left, right], duration_ms: 7000, display_ms: [0, 6000]}
        3: {positions: [left, center, right], duration_ms: 10000, display_ms: [0, 9000]}
      keep_order: $keep_order
    test:
      each_word: true
      recall: true
      duration_ms: 1000
      words_ms: [0, 1000]
      reset: true
      restore: training
      score: accuracy
      by: word
