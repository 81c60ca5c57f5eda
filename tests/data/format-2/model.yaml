format: 1
ms_per_unit: 2
parameters:
  rate: 0.01
dimensions:
  x: {sites: 12, ring: true}
  y: {sites: 5, start: 0, spacing: 10, unit: deg}
nodes:
  dot: {type: stimulus, event: dot, to: u, amplitude: 8, sigma: 2, velocity: 0.05}
  cue: {type: stimulus, to: v, amplitude: 7, sigma: 10, position: 20, during: [10, 80]}
  hand: {type: stimulus, to: v, amplitude: 0}
  u: {type: field, over: [x], tau: 5, lateral: {gain: 3, sigma: 2}, global: -0.1, noise: {strength: 1, sigma: 1}}
  v: {type: field, over: [y], tau: 5, noise: 1}
  both: {type: field, over: [x, y], tau: 5, lateral: {gain: 1, sigma: 1}, noise: 0.5}
  memory: {type: trace, from: u, tau_build: 20}
  links: {type: hebbian, from: u, post: v, rate: $rate}
  recall: {type: product, from: u, by: links, over: [y], to: v}
  echo: {type: delay, from: u, duration: 7}
  stale: {type: total, from: v, previous_step: v, to: u}
  where: {type: peak, from: u}
  when: {type: threshold_time, from: v}
connections:
- {from: u, to: both, gain: 3, sigma: 1}
- {from: v, to: both, gain: 3}
- {from: both, to: u, gain: 0.1}
- {from: memory, to: u, gain: 1, sigma: 1}
- {from: echo, to: u, gain: -1}
events:
- {stimulus: dot, onset_ms: 4, duration_ms: 140, x: 3}
- {stimulus: dot, onset_ms: 120, duration_ms: 60, x: 9, amplitude: 9}
