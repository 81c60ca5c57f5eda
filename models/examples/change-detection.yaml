# The three-layer model, after Johnson, Spencer, Luck and Schöner (2009). Remembered colors inhibit
# the contrast field through a shared inhibitory layer, so only a new color raises a peak there.
# Twice, two colors are shown and tested 1 s later: first unchanged, then with one changed.
# Try `--remove "inhibition->contrast"`: everything looks new.
title: "Change detection: three layers compare a display with memory"
dt: 5   # model time is in ms
events: change-detection.csv

dimensions:
  color: {sites: 120, ring: true, start: 0, spacing: 3, unit: degrees}

nodes:
  item:   {type: stimulus, group: task, event: item,   to: contrast, amplitude: 9, sigma: 10}
  forget: {type: stimulus, group: task, event: forget, to: memory, amplitude: -15}
  ask:    {type: stimulus, group: task, event: ask,    to: [same, different], amplitude: 18}

  contrast:   {type: field, group: layers, over: [color], tau: 80, h: -5, lateral: [{gain: 6, sigma: 10}], noise: 1}
  inhibition: {type: field, group: layers, over: [color], tau: 20, h: -4, noise: 0.5}
  memory:     {type: field, group: layers, over: [color], tau: 80, h: -4, lateral: [{gain: 26, sigma: 10}], noise: 1}

  # Fields without dimensions are single nodes. These two compete once the question lifts them.
  # `same` is the slower, so that a brief contrast peak has time to overrule it.
  same:      {type: field, group: response, tau: 150, h: -20, lateral: [{gain: 5}], noise: 1}
  different: {type: field, group: response, tau: 80,  h: -20, lateral: [{gain: 5}], noise: 1}

connections:
  - {from: contrast,   to: memory,     gain: 8,   sigma: 10}
  - {from: contrast,   to: inhibition, gain: 3,   sigma: 10}
  - {from: memory,     to: inhibition, gain: 10,  sigma: 10}
  - {from: inhibition, to: memory,     gain: -22, sigma: 24}
  - {from: inhibition, to: contrast,   gain: -25, sigma: 24}
  - {from: memory,     to: same,       gain: 0.25}
  - {from: contrast,   to: different,  gain: 1.2}
  - {from: same,       to: different,  gain: -10}
  - {from: different,  to: same,       gain: -10}
