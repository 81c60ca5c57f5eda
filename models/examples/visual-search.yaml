# Three objects, each with a color and a shape. No field holds both features: they are bound by
# sharing space. A cued feature sends a ridge into its map and lifts the object that has it. That
# object wins spatial attention, whose ridge lifts it in the other map, where its other feature is
# read out. The first search is for a color, the second for a shape.
# Try `--remove "spatial_attention->shape.map"`: the color is found, but its shape is not.
title: "Visual search: features are bound through space"
dt: 10   # model time is in ms
events: visual-search.csv

dimensions:
  space: {sites: 60}
  color: {sites: 36, ring: true, start: 0, spacing: 10, unit: degrees}
  shape: {sites: 36, ring: true, start: 0, spacing: 10, unit: degrees}

nodes:
  spatial_attention:
    {type: field, group: where, over: [space], tau: 100, h: -5,
     lateral: [{gain: 8, sigma: 2}], global: -1, noise: 1}
  place: {type: peak, group: where, from: spatial_attention}
  # Ends a search. With `over: []` it is one number, which suits fields over any dimensions.
  release:
    {type: stimulus, event: release, over: [], amplitude: -20,
     to: [spatial_attention, color.attention, shape.attention]}

circuits:
  pathway:   # stated once, used for each feature
    arguments: [feature, cue]
    nodes:
      object: {type: stimulus, event: object, to: map, amplitude: 4.5, sigma: {$feature: 20, space: 2}}
      cue:    {type: stimulus, event: $cue, to: attention, amplitude: 7, sigma: 20}
      map:    {type: field, over: [$feature, space], tau: 100, h: -6, global: -0.03, noise: 1}
      attention:
        {type: field, over: [$feature], tau: 100, h: -5,
         lateral: [{gain: 8, sigma: 20}], global: -1, noise: 1}
      report: {type: peak, from: attention}
    connections:
      # Into the map, a 1-D field makes a ridge. Out of it, the other dimension is summed.
      - {from: attention,         to: map,               gain: 3.5}
      - {from: spatial_attention, to: map,               gain: 3.5}
      - {from: map,               to: attention,         gain: 2.4, sigma: 10}
      - {from: map,               to: spatial_attention, gain: 2.4, sigma: 1}

use:
  color: {circuit: pathway, feature: color, cue: find_color}
  shape: {circuit: pathway, feature: shape, cue: find_shape}
