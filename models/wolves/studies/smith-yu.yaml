title: "Smith & Yu 2008; Yu & Smith 2011: infants learn six words across situations"
description: >
  Infants of 12 and 14 months see two objects and hear two words on each of 30 trials, then
  hear each word twice more beside its object and a distractor. Smith & Yu (2008), Cognition
  106(3); Yu & Smith (2011), Developmental Science 14(2). Human values are those of Table 1 in
  Bhat, Spencer & Samuelson (2018), or else of their analysis script. Pooled values weigh strong
  and weak learners 0.67 to 0.33. Times are in seconds. The infants' fixation durations are
  compared with the model's longest look of each trial, as in that script. The table calls 1.7 s
  a mean, but 3.1 such fixations would not fit into a trial of 4 s. Departure from the script: the
  order of the two words is random, where the script always names the left object first.
model: wolves
set: {age: 1.1, tau_build: 1200, tau_decay: 3000}
fitted: tau_decay was fitted to the human data of this study; tau_build is the WOLVES authors'.

options:
  left_first: false   # true always names the left object first, as the authors' script does

paradigm: looking
design:
  trials: smith-yu
  phases:
    training:
      duration_ms: 5000
      display_ms: [0, 4000]
      words_ms: [[500, 1500], [2000, 3000]]
      keep_positions: true   # the list holds each pair both ways round
      keep_word_order: $left_first
      smooth_ms: 200
      score: fixations
    test:
      duration_ms: 9000
      display_ms: [0, 8000]
      words_ms: [[500, 1500], [2000, 3000], [4500, 5500], [6000, 7000]]
      smooth_ms: 200
      score: preferential_looking

groups:
  strong: {measure: strong_learner_proportion, min: 1}
  weak:   {measure: strong_learner_proportion, max: 0}

human:
  - {measure: words_learned,             value: 4,      paper: Smith & Yu 2008}
  - {measure: words_learned,             value: 3.5,    paper: Yu & Smith 2011}
  - {measure: test_looking_time,         value: 5.85,   paper: Smith & Yu 2008}
  - {measure: test_looking_time,         value: 5.92,   paper: Yu & Smith 2011}
  - {measure: target_looking_time,       value: 3.4,    paper: Smith & Yu 2008}
  - {measure: target_looking_time,       value: 3.25,   paper: Yu & Smith 2011}
  - {measure: distractor_looking_time,   value: 2.45,   paper: Smith & Yu 2008}
  - {measure: distractor_looking_time,   value: 2.67,   paper: Yu & Smith 2011}
  - {measure: target_proportion,         value: 0.60,   paper: Smith & Yu 2008}
  - {measure: target_proportion,         value: 0.54,   paper: Yu & Smith 2011}
  - {measure: strong_learner_proportion, value: 0.67,   paper: Yu & Smith 2011}
  - {measure: training_looking_time,     value: 3.14,   paper: Smith & Yu 2008}
  - {measure: training_looking_time,     value: 2.9963, paper: Yu & Smith 2011}   # pooled
  - {measure: fixations_per_trial,       value: 3.1031, paper: Yu & Smith 2011}   # pooled
  - {measure: longest_fixation_duration, value: 1.5316, paper: Yu & Smith 2011}   # pooled
  - {condition: strong, measure: training_looking_time,     value: 2.96, paper: Yu & Smith 2011}
  - {condition: weak,   measure: training_looking_time,     value: 3.07, paper: Yu & Smith 2011}
  - {condition: strong, measure: fixations_per_trial,       value: 2.75, paper: Yu & Smith 2011}
  - {condition: weak,   measure: fixations_per_trial,       value: 3.82, paper: Yu & Smith 2011}
  - {condition: strong, measure: longest_fixation_duration, value: 1.69, paper: Yu & Smith 2011}
  - {condition: weak,   measure: longest_fixation_duration, value: 1.21, paper: Yu & Smith 2011}

fit:
  rule: mean_error
  measures: [words_learned, test_looking_time, target_looking_time, distractor_looking_time,
             training_looking_time, fixations_per_trial]

published:
  paper: WOLVES 2018
  fit: 0.123   # from the values below
  values:
    - {measure: words_learned,           value: 3.6}
    - {measure: test_looking_time,       value: 5.1}
    - {measure: target_looking_time,     value: 2.9}
    - {measure: distractor_looking_time, value: 2.3}
    - {measure: training_looking_time,   value: 2.6}
    - {measure: fixations_per_trial,     value: 2.6}
    - {measure: longest_fixation_duration, value: 1.6}   # its 2.6 s in 2.6 looks allow no such mean
