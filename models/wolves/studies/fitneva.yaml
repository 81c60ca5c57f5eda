title: "Fitneva & Christiansen 2015: how wrong first guesses affect children and adults"
description: >
  Cognitive Science, doi 10.1111/cogs.12322. Ten objects are first named one by one. Training then
  gives other words to four of them (high initial accuracy) or six (low). The human values are
  those of the WOLVES authors' analysis script. Departures from the experiment, as in that script:
  the test word begins at once and not after 750 ms; looking stands for a choice; there are no
  attention-getters; and each test trial starts from the traces as training left them. Departures
  from the script: an object's two features are drawn independently; traces also change in the
  blanks of familiarisation; and only the five test trials that are scored are run.
model: wolves

between:   # with the authors' time constants
  age:
    4-years:  {age: 4,  tau_build: 1200, tau_decay: 3000}
    10-years: {age: 10, tau_build: 1200, tau_decay: 5500}
    adults:   {age: 20, tau_build: 1000, tau_decay: 15000}
  accuracy:
    low:  {changed: 6}
    high: {changed: 4}

paradigm: looking
design:
  trials: fitneva
  arguments: {changed: $changed}
  phases:
    familiarisation:
      positions: [center]
      duration_ms: 4000
      display_ms: [0, 3000]
      words_ms: [1000, 2000]
    training:
      duration_ms: 5500
      display_ms: [0, 4500]
      words_ms: [[1000, 2000], [2750, 3750]]
      keep_order: true
    test:
      duration_ms: 2000
      display_ms: [0, 1000]
      words_ms: [8, 1000]
      restore: training
      window_ms: 2000
      score: forced_choice

human: fitneva-human.csv
fit: {rule: rmse, measures: [proportion_correct.unchanged, proportion_correct.changed]}
