# Retinal position + gaze = body-centred position, after Schneegans and Schöner (2012). Each 1-D
# field sends a ridge into the transformation field, and a peak forms where two ridges cross.
# Forward: a flash at 10 with the gaze at -15 is stored at -5. Back: after the gaze moves to 10,
# the stored place raises a peak at -15 on the retina, where the target would now be seen.
# Try `--remove spread`: the way back is gone.
title: "Reference frames: from the retina to the body and back, by gaze"
dt: 10   # model time is in ms
events: reference-frame.csv

dimensions:
  retinal: {sites: 61,  start: -30, unit: degrees}
  gaze:    {sites: 61,  start: -30, unit: degrees}
  body:    {sites: 121, start: -60, unit: degrees}

nodes:
  flash:   {type: stimulus, group: task, event: flash,  to: retina, amplitude: 7, sigma: 2}
  fixate:  {type: stimulus, group: task, event: fixate, to: eyes,   amplitude: 7, sigma: 2}
  saccade: {type: stimulus, group: task, event: saccade, over: [], to: [retina, transformation], amplitude: -15}

  retina: {type: field, group: frames, over: [retinal], tau: 100, h: -5, lateral: [{gain: 8, sigma: 2}], global: -1, noise: 1}
  eyes:   {type: field, group: frames, over: [gaze],    tau: 100, h: -5, lateral: [{gain: 8, sigma: 2}], global: -1, noise: 1}
  memory: {type: field, group: frames, over: [body],    tau: 100, h: -4, lateral: [{gain: 22, sigma: 2}], global: -1.6, noise: 1}

  transformation: {type: field, group: transform, over: [retinal, gaze], tau: 100, h: -6, noise: 1}
  # Along a diagonal of that field, retinal + gaze is constant.
  sum:    {type: diagonal_sum,    group: transform, from: transformation, over: [body]}
  spread: {type: diagonal_spread, group: transform, from: memory, over: [retinal, gaze]}

  on_retina: {type: peak, group: read-outs, from: retina}
  on_body:   {type: peak, group: read-outs, from: memory}

connections:
  - {from: retina,         to: transformation, gain: 4}
  - {from: eyes,           to: transformation, gain: 4}
  - {from: spread,         to: transformation, gain: 4}
  - {from: sum,            to: memory,         gain: 2, sigma: 1}
  - {from: transformation, to: retina,         gain: 2, sigma: 1}
