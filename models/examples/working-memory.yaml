# Three colors are shown briefly, one after another. Excitation is strong enough to keep each peak
# without input. Surround inhibition (a Mexican hat) stops it from spreading and, unlike strong
# global inhibition, leaves room for others. Lowering the whole field clears the memory.
# Try `--set resting_level=-8`: each peak goes with its stimulus.
title: "Working memory: peaks that outlast their input"
dt: 10   # model time is in ms
events: working-memory.csv

parameters:
  resting_level: -4

dimensions:
  color: {sites: 120, ring: true, start: 0, spacing: 3, unit: degrees}

nodes:
  item:   {type: stimulus, event: item,   to: memory, amplitude: 10, sigma: 10}
  forget: {type: stimulus, event: forget, to: memory, amplitude: -10}
  memory:
    {type: field, over: [color], tau: 100, h: $resting_level,
     lateral: [{gain: 26, sigma: 10}, {gain: -22, sigma: 24}], noise: 2}

  load: {type: total, from: memory}   # grows by the same amount with each item
