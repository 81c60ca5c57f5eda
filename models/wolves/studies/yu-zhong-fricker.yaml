title: "Yu, Zhong & Fricker 2012: where adults look while they learn 18 words"
description: >
  Frontiers in Psychology 3, 148. Adults are taught three words, then meet those and 15 more four
  at a time while their eyes are tracked. The human values are those of the WOLVES authors'
  analysis script. Departures from the experiment: the model chooses among four objects by one
  second of looking, whereas people may have chosen among all 18, in which case the accuracies are
  not comparable; the list of trials is the authors'; and they tuned the length of pre-training.
  Departure from their script: a look is filed under the word that was spoken, and not under the
  item at that place in the trial's list.
model: wolves
set: {age: 20, tau_build: 1000, tau_decay: 15000}   # the authors' values for adults

options:
  pretraining_ms: 8000

paradigm: looking
design:
  trials: yu-zhong-fricker
  phases:
    pretraining:
      positions: [center]
      duration_ms: $pretraining_ms
      words_ms: [150, $pretraining_ms]
      keep_order: true
    training:
      positions: [left, mid_left, mid_right, right]
      duration_ms: 12250
      display_ms: [0, 11250]
      words_ms: [[2250, 4450], [4500, 6700], [6750, 8950], [9000, 11250]]
      after_word_ms: [350, 2250]
      score: word_following
    test:
      positions: [left, mid_left, mid_right, right]
      foils: 3
      duration_ms: 2000
      display_ms: [0, 1000]
      words_ms: [8, 1000]
      reset: true
      score: forced_choice

groups:   # 14 or more of the 18 words, 8 to 13, and 7 or fewer
  strong:  {measure: proportion_correct, min: 0.75}
  average: {measure: proportion_correct, min: 0.42, max: 0.7499}
  weak:    {measure: proportion_correct, max: 0.4199}

human: yu-zhong-fricker-human.csv
fit: {rule: rmse, measures: [proportion_correct.pretrained, proportion_correct.other]}
contrasts:
  - {measure: proportion_correct, within: [pretrained, other]}
