# Learning a sequence in one showing, after Sandamirskaya and Schöner (2010). One ordinal site is
# active for each step, and Hebbian weights tie it to the color that is seen meanwhile. A step lasts
# until `done` ends it, so recall keeps the order at any pace. Since the order is not a chain from
# color to color, a color may come twice: 60, 300, 60, 180.
# Try `--set weights.rate=0`: the steps still follow each other, but recall no color.
title: "Serial order: a sequence is learned, then recalled"
dt: 10   # model time is in ms
events: serial-order.csv

dimensions:
  rank:  {sites: 4}
  color: {sites: 72, ring: true, start: 0, spacing: 5, unit: degrees}

nodes:
  go:     {type: stimulus, group: task, event: go,     to: ordinal, amplitude: 6.5, sigma: 0, position: 1}
  done:   {type: stimulus, group: task, event: done,   to: ordinal, amplitude: -12}
  rewind: {type: stimulus, group: task, event: rewind, over: [], to: [ordinal, passed], amplitude: -15}
  item:   {type: stimulus, group: task, event: item,   to: content, amplitude: 8, sigma: 15}
  learn:  {type: stimulus, group: task, event: learn,  over: []}

  # A kernel without a sigma is self-excitation: each site is a node of its own.
  ordinal: {type: field, group: order, over: [rank], tau: 50, h: -5, lateral: [{gain: 12}], global: -6, noise: 1}
  passed:  {type: field, group: order, over: [rank], tau: 50, h: -3, lateral: [{gain: 6}], noise: 1}

  content: {type: field, group: content, over: [color], tau: 50, h: -5, lateral: [{gain: 6, sigma: 15}], global: -0.5, noise: 1}
  weights: {type: hebbian, group: content, from: ordinal, post: content, gate: learn, rate: 0.005}
  recall:  {type: product, group: content, from: ordinal, by: weights, over: [color]}
  report:  {type: peak, group: content, from: content}

connections:
  - {from: recall,  to: content, gain: 8, sigma: 15}
  - {from: ordinal, to: passed,  gain: 5}
  # A step that has begun readies the next, and keeps itself from beginning again.
  - {from: passed,  to: ordinal, kernel: [{gain: 6.5, offset: 1}, {gain: -3.5}]}
