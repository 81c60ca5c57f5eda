title: "Vlach & DeBrock 2017: children's word learning beside their memory for single pairs"
description: >
  Journal of Memory and Language 93. Children of 2 to 5 years do the task of Vlach & Johnson 2013,
  and a task of word-object binding in which 12 objects are each named once. The human mean is that
  of the XSLmodels collection. Across children, the WOLVES authors read a line off a figure: words
  learned = 4 + 0.5 x pairs remembered, each of 12. To trace the model's line, sweep tau_decay over
  their 800, 1200, 2000, 3000, 3500 and 5000. Departures from the experiment, as in their script:
  a fresh model does each task; looking stands for pointing; the foils of binding are studied
  objects for six words and unseen ones for the rest; and practice and the other memory tests are
  left out. Departure from the script: the fit is to the children's mean, and not to that line.
model: wolves
set: {age: 3.5, tau_build: 1200, tau_decay: 3000}   # the authors' values for four-year-olds

options: {task: cross-situational, test_in_order: false, window_ms: 1000}

conditions:
  cross-situational:
  binding: {task: binding, test_in_order: true, window_ms: 2000}

paradigm: looking
design:
  trials: vlach
  arguments: {task: $task}
  phases:
    training:
      duration_ms: 5000
      display_ms: [0, 4000]
      words_ms: [[500, 1500], [2500, 3500]]
      keep_order: true
      keep_positions: true
      keep_word_order: true
      sizes:
        1: {positions: [center], duration_ms: 4000, display_ms: [0, 3000], words_ms: [0, 3000]}
    test:
      duration_ms: 2000
      display_ms: [0, 1000]
      words_ms: [8, 1000]
      keep_order: $test_in_order
      window_ms: $window_ms
      score: forced_choice

human:
  - {condition: cross-situational, measure: proportion_correct, value: 0.5583, se: 0.0288, paper: Vlach & DeBrock 2017}
fit: {rule: rmse, measures: proportion_correct}
