format: 1
dimensions:
  x: {sites: 24, ring: true}
nodes:
  cue: {type: stimulus, event: cue, to: u, amplitude: 6, sigma: 2}
  u: {type: field, over: [x], tau: 10, lateral: {gain: 5, sigma: 2}, noise: 1}
  habit: {type: trace, from: u}
  rt: {type: threshold_time, from: u}
  where: {type: peak, from: u}
connections:
- {from: habit, to: u, gain: 1}
