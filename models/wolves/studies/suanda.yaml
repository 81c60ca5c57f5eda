title: "Suanda, Mugwanya & Namy 2014: children learn words in more or less diverse contexts"
description: >
  Journal of Experimental Child Psychology 126. Children of 5 to 7 years meet eight words four
  times each, beside four, three or two different partners, then choose among four objects.
  Their familiarisation phase is not simulated, and the training times are those of Smith & Yu,
  probably not the study's own. Human values are those of the WOLVES authors' analysis script.
  The rule behind the human share of learners is unknown, and cannot be the one used here (more
  than half correct), so that measure is left out of the fit. Departure from the authors' script:
  no trial comes twice running.
model: wolves
set: {age: 6, tau_build: 1200, tau_decay: 1600}
fitted: tau_decay was fitted to the human data of this study; tau_build is the WOLVES authors'.

options:
  immediate_repeats: false   # true shuffles freely, as the authors' script does
  window_ms: 2000            # the 2018 paper scores the first 1000 ms

conditions: [high, moderate, low]

paradigm: looking
design:
  trials: suanda.csv
  phases:
    training:
      duration_ms: 5000
      display_ms: [0, 4000]
      words_ms: [[500, 1500], [2000, 3000]]
      immediate_repeats: $immediate_repeats
    test:
      positions: [left, mid_left, mid_right, right]
      duration_ms: 2000
      display_ms: [0, 1000]
      words_ms: [8, 1000]
      window_ms: $window_ms
      score: [forced_choice, learners]

human:
  - {condition: high,     measure: proportion_correct, value: 0.48, se: 0.0397, paper: Suanda et al. 2014}
  - {condition: moderate, measure: proportion_correct, value: 0.39, se: 0.0378, paper: Suanda et al. 2014}
  - {condition: low,      measure: proportion_correct, value: 0.34, se: 0.034,  paper: Suanda et al. 2014}
  - {condition: high,     measure: proportion_of_learners, value: 0.80, paper: Suanda et al. 2014}
  - {condition: moderate, measure: proportion_of_learners, value: 0.66, paper: Suanda et al. 2014}
  - {condition: low,      measure: proportion_of_learners, value: 0.56, paper: Suanda et al. 2014}

fit: {rule: rmse, measures: proportion_correct}
contrasts:
  - {measure: proportion_correct, between: [high, low]}
  - {measure: proportion_correct_argmax, between: [high, low]}
published: {paper: WOLVES 2018, fit: 0.1813}
