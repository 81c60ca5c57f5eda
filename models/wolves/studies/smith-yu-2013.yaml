title: "Smith & Yu 2013: infants learn six words while one object keeps recurring"
description: >
  Language Learning and Development 9(1). As Smith & Yu 2008, but in each of six blocks one object
  is on every trial, so that the other draws the gaze by its novelty. The human values are those of
  the WOLVES authors' analysis script. Those by block belong to groups, and so stay out of the fit.
  Departures from that script: looking is a share of the trial's four seconds, as the human values
  appear to be, and not of the looking at both objects; and each block draws the repeated object's
  side and the order of the others, where the script keeps it on the left. The time constants come
  from an exploratory run of the authors', since their final ones are not known.
model: wolves
set: {age: 1.1, tau_build: 1200, tau_decay: 5000}

options:
  repeated_left: false   # true gives the sides and the order of the authors' script

paradigm: looking
design:
  trials: smith-yu-2013
  arguments: {repeated_left: $repeated_left}
  phases:
    training:
      duration_ms: 5000
      display_ms: [0, 4000]
      words_ms: [[368, 1113], [1850, 2595]]
      keep_order: true
      keep_positions: true
      smooth_ms: 200
      score: role_looking
      by: block
    test:
      duration_ms: 9000
      display_ms: [0, 8000]
      words_ms: [[8, 753], [1800, 2545], [3500, 4245], [5200, 5945], [6900, 7645]]
      smooth_ms: 200
      score: preferential_looking

groups:
  learners:     {measure: strong_learner_proportion, min: 1}
  non-learners: {measure: strong_learner_proportion, max: 0}

human: smith-yu-2013-human.csv
fit: {rule: rmse, measures: target_proportion}
