# The base states its feature pathway once, as a circuit, so a third feature is one more use of it.
title: "WOLVES with a third feature: texture"
base: wolves
events: wolves-three-features.csv

dimensions:
  texture: {sites: 306, ring: true}

use:
  texture: {circuit: feature_pathway, feature: texture}

# Shared fields add up all pathways. At 2/3 of the base's gains, three give what two gave.
set:
  "*.visual->retinal_attention.gain": 0.367
  "*.visual->inhibition_of_return.gain": 0.083
  "*.visual->spatial_contrast.gain": 0.417
  "*.visual->spatial_memory.gain": 0.133
  "*.scene_attention->spatial_attention.gain": 0.5
  "*.scene_attention->spatial_contrast.gain": -0.25
  "*.scene_attention->spatial_memory.gain": 0.133
  "*.scene_memory->spatial_memory.gain": 0.2
  "*.word_binding->word_field.gain": 0.033
  satisfaction.h: -8   # each bound feature adds 3, and now it takes all three
