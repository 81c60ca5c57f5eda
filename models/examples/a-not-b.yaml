# The A-not-B error, after Thelen, Schöner, Scheier and Smith (2001). A toy is left in view at A
# (30), hidden there three times, then hidden at B (70). Each time, the box comes within reach 2 s
# later. A young infant's peak dies in the delay, and the trace of earlier reaches pre-shapes the
# field, so the reach goes to A again.
# Try `--set resting_level=-3.5`: an older infant's peak outlasts the delay, and it reaches to B.
title: "A-not-B: a memory trace pre-shapes the next reach"
dt: 10   # model time is in ms
events: a-not-b.csv

parameters:
  resting_level: -6.5   # stands for age

dimensions:
  space: {sites: 100}

nodes:
  lid_a: {type: stimulus, group: task, to: plan, amplitude: 1, sigma: 4, position: 30}
  lid_b: {type: stimulus, group: task, to: plan, amplitude: 1, sigma: 4, position: 70}
  cue:   {type: stimulus, group: task, to: plan, amplitude: 8, sigma: 4, event: cue}
  # Without a sigma, a stimulus lifts or lowers the whole field.
  go:    {type: stimulus, group: task, to: plan, amplitude: 5, event: go}
  pause: {type: stimulus, group: task, to: plan, amplitude: -10, event: pause}

  plan:
    {type: field, group: infant, over: [space], tau: 100, h: $resting_level,
     lateral: [{gain: 20, sigma: 4}], global: -1, noise: 2}
  habit:  {type: trace, group: infant, from: plan, tau_build: 5000, tau_decay: 20000}
  choice: {type: peak, group: infant, from: plan}

connections:
  - {from: habit, to: plan, gain: 1.5, sigma: 4}
