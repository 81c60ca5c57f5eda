# A stimulus grows in steps and fades again. Once activation nears 0, local excitation lifts it into
# a peak, and then holds that peak at strengths that were too weak to raise it: hysteresis.
# Try `--set excitation=0`: the field follows the stimulus, alike on the way up and down.
title: "Detection: a peak forms at one strength and lasts down to a lower one"
dt: 10   # model time is in ms
events: detection.csv

parameters:
  excitation: 17

dimensions:
  space: {sites: 100}

nodes:
  # Events that overlap add up. In the table, six of them make a staircase.
  light: {type: stimulus, event: light, to: percept, amplitude: 1, sigma: 4, position: 50}
  percept:
    {type: field, over: [space], tau: 100, h: -5.5,
     lateral: [{gain: $excitation, sigma: 4}], global: -0.6, noise: 1}

  strength: {type: total, from: light, group: read-outs}
  response: {type: total, from: percept, group: read-outs}
