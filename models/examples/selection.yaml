# Two targets, one decision. A peak excites its neighbourhood and inhibits the whole field, so only
# one can stand. The stronger target wins, and keeps its peak when a stronger one comes later.
# Try `--set competition=0`: both targets get a peak.
title: "Selection: one peak wins among competing inputs"
dt: 10   # model time is in ms
events: selection.csv

parameters:
  competition: 0.6   # global inhibition

dimensions:
  space: {sites: 100}

nodes:
  target: {type: stimulus, event: target, to: decision, amplitude: 6, sigma: 4}
  decision:
    {type: field, over: [space], tau: 100, h: -5,
     lateral: [{gain: 12, sigma: 4}], global: -$competition, noise: 2}

  # Where the peak is (NaN while there is none), and when it first formed.
  choice:        {type: peak, from: decision, group: read-outs}
  reaction_time: {type: threshold_time, from: decision, group: read-outs}
