title: "Mather & Plunkett 2012: a new word turns infants to the newest object"
description: >
  Experiment 1 of Cognitive Science 36(7). Infants of 22 months see a known, a pre-exposed and a
  novel object, and halfway through the trial hear a new word. The human values are those of the
  WOLVES authors' analysis script, as proportions. Departures from the experiment, as in that
  script: words last 600 ms, not 550 and 650; three fields are noisier than in the other studies;
  and the strength of the known words appears to be tuned. Departures from the script: a preference
  is each participant's ratio of looking times, and not a least-squares ratio of mean time courses;
  an object's two features are drawn independently; and a known word's trace covers nine sites, not
  eight.
model: wolves
set:   # the authors' values
  age: 1.83
  tau_build: 1200
  tau_decay: 8000
  inhibition_of_return.noise.strength: 1.3
  "*.working_memory.noise.strength": 2

options:
  known_strength: 0.3

paradigm: looking
design:
  trials: mather-plunkett
  known: {known 1: $known_strength, known 2: $known_strength}
  phases:
    training:
      positions: [left, center, right]
      duration_ms: 5000
      display_ms: [0, 4000]
      words_ms: [[1000, 1600], [2500, 3100]]
      keep_order: true
      keep_positions: true
    test:
      positions: [left, center, right]
      duration_ms: 9000
      display_ms: [0, 8000]
      words_ms: [[3633, 4233], [5633, 6233]]
      keep_order: true
      keep_positions: true
      windows_ms: {pre: [0, 4000], post: [4000, 8000]}
      score: role_preference

human: mather-plunkett-human.csv
fit: {rule: rmse, measures: [novel_over_preexposed, novel_over_known, known_over_preexposed]}
contrasts:
  - {measure: novel_over_preexposed, within: [post, pre]}
  - {measure: novel_over_known, within: [post, pre]}
