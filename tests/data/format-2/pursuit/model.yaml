format: 1
title: 'WOLVES: word-object learning via visual exploration in space'
ms_per_unit: 8
parameters:
  tau_build: 1200
  tau_decay: 3000
  gaze_offset: 0
dimensions:
  space: {sites: 100, ring: true}
  color: {sites: 306, ring: true}
  shape: {sites: 306, ring: true}
  word: {sites: 20, ring: true}
nodes:
  retinal_attention: {type: field, label: C, group: retinal, over: [space], tau: 5, h: -5, beta: 2, lateral: [{gain: 11, sigma: 4}], global: -0.5, noise: {strength: 2,
      sigma: 1}}
  inhibition_of_return: {type: field, label: R, group: retinal, over: [space], tau: 5, h: -5, beta: 4, lateral: [{gain: 16, sigma: 4}, {gain: -15, sigma: 8}], noise: {
      strength: 1, sigma: 1}}
  satisfaction: {type: field, group: release, tau: 5, h: -5, beta: 4, lateral: [{gain: 4}], noise: 1}
  transform.attention: {type: shift, from: retinal_attention, offset: $gaze_offset}
  transform.inhibition: {type: shift, from: inhibition_of_return, offset: $gaze_offset}
  transform.back: {type: shift, from: spatial_attention, offset: -$gaze_offset}
  spatial_attention: {type: field, label: J, group: spatial, over: [space], tau: 5, h: -5, beta: 4, lateral: [{gain: 6, sigma: 4}], global: -0.5, noise: {strength: 1,
      sigma: 1}}
  spatial_contrast: {type: field, label: K, group: spatial, over: [space], tau: 5, h: -5, beta: 4, lateral: [{gain: 20, sigma: 4}, {gain: -20, sigma: 8}], noise: {
      strength: 1, sigma: 1}}
  spatial_memory: {type: field, label: L, group: spatial, over: [space], tau: 5, h: -5, beta: 4, lateral: [{gain: 20, sigma: 4}, {gain: -8, sigma: 4}], global: -0.5,
    noise: {strength: 1, sigma: 1}}
  spatial_contrast_trace: {type: trace, group: spatial, from: spatial_contrast, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}
  spatial_memory_trace: {type: trace, group: spatial, from: spatial_memory, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}
  word: {type: stimulus, group: words, event: word, to: word_field, amplitude: 8, sigma: 0}
  word_field: {type: field, label: M, group: words, over: [word], tau: 5, h: -7, beta: 4, lateral: [{gain: 7}], global: -3, noise: 0.5}
  word_field_trace: {type: trace, group: words, from: word_field, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}
  look.left: {type: field, group: looks, tau: 5, h: -5, beta: 2, lateral: [{gain: 3}]}
  look.mid_left: {type: field, group: looks, tau: 5, h: -5, beta: 4, lateral: [{gain: 3}]}
  look.center: {type: field, group: looks, tau: 5, h: -5, beta: 2, lateral: [{gain: 3}]}
  look.mid_right: {type: field, group: looks, tau: 5, h: -5, beta: 4, lateral: [{gain: 3}]}
  look.right: {type: field, group: looks, tau: 5, h: -5, beta: 4, lateral: [{gain: 3}]}
  color.object: {type: stimulus, group: vision, event: object, to: color.visual, amplitude: 5.25, sigma: 5}
  color.visual: {type: field, group: vision, over: [color, space], tau: 5, h: -5, beta: 2, lateral: [{gain: 6, sigma: 4}, {gain: -7.5, sigma: 8}], global: -0.00025,
    noise: {strength: 1, sigma: 1}, label: A}
  color.working_memory: {type: field, over: [color], tau: 5, h: -4, beta: 4, lateral: [{gain: 24, sigma: 2}, {gain: -23, sigma: 4}], global: -0.125, noise: {strength: 1,
      sigma: 1}, group: color, label: D}
  color.contrast: {type: field, over: [color], tau: 5, h: -5, beta: 4, lateral: [{gain: 8, sigma: 4}], noise: {strength: 1, sigma: 1}, group: color, label: F}
  color.attention: {type: field, over: [color], tau: 5, h: -5, beta: 4, lateral: [{gain: 8, sigma: 4}], global: -1, noise: {strength: 1, sigma: 1}, group: color,
    label: H}
  color.word_binding: {type: field, group: words, over: [color, word], tau: 5, h: -4, beta: 4, lateral: [{gain: 33, sigma: {color: 10, word: 0}}], global: -1.3, noise: 0.5,
    label: N}
  color.scene_attention: {type: field, group: scene, over: [color, space], tau: 5, h: -5, beta: 4, lateral: [{gain: 2.5, sigma: 4}], global: -0.0265, noise: {strength: 1,
      sigma: 1}, label: P}
  color.scene_memory: {type: field, group: scene, over: [color, space], tau: 5, h: -5, beta: 4, lateral: [{gain: 14.5, sigma: 4}, {gain: -16.5, sigma: 8}], noise: {
      strength: 1, sigma: 1}}
  color.peak_detector: {type: field, group: release, tau: 5, h: -5, beta: 4, lateral: [{gain: 2}], noise: 1}
  color.attention_boost: {type: stimulus, over: [], to: color.attention, amplitude: 0.03401, group: color}
  color.contrast_boost: {type: stimulus, over: [], to: color.contrast, amplitude: 0.04218, group: color}
  color.working_memory_trace: {type: trace, from: color.working_memory, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay, group: color}
  color.contrast_trace: {type: trace, from: color.contrast, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay, group: color}
  color.word_binding_trace: {type: trace, group: words, from: color.word_binding, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}
  color.scene_memory_trace: {type: trace, group: scene, from: color.scene_memory, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}
  shape.object: {type: stimulus, group: vision, event: object, to: shape.visual, amplitude: 5.25, sigma: 5}
  shape.visual: {type: field, group: vision, over: [shape, space], tau: 5, h: -5, beta: 2, lateral: [{gain: 6, sigma: 4}, {gain: -7.5, sigma: 8}], global: -0.00025,
    noise: {strength: 1, sigma: 1}, label: B}
  shape.working_memory: {type: field, over: [shape], tau: 5, h: -4, beta: 4, lateral: [{gain: 24, sigma: 2}, {gain: -23, sigma: 4}], global: -0.125, noise: {strength: 1,
      sigma: 1}, group: shape, label: E}
  shape.contrast: {type: field, over: [shape], tau: 5, h: -5, beta: 4, lateral: [{gain: 8, sigma: 4}], noise: {strength: 1, sigma: 1}, group: shape, label: G}
  shape.attention: {type: field, over: [shape], tau: 5, h: -5, beta: 4, lateral: [{gain: 8, sigma: 4}], global: -1, noise: {strength: 1, sigma: 1}, group: shape,
    label: I}
  shape.word_binding: {type: field, group: words, over: [shape, word], tau: 5, h: -4, beta: 4, lateral: [{gain: 33, sigma: {shape: 10, word: 0}}], global: -1.3, noise: 0.5,
    label: O}
  shape.scene_attention: {type: field, group: scene, over: [shape, space], tau: 5, h: -5, beta: 4, lateral: [{gain: 2.5, sigma: 4}], global: -0.0265, noise: {strength: 1,
      sigma: 1}, label: Q}
  shape.scene_memory: {type: field, group: scene, over: [shape, space], tau: 5, h: -5, beta: 4, lateral: [{gain: 14.5, sigma: 4}, {gain: -16.5, sigma: 8}], noise: {
      strength: 1, sigma: 1}}
  shape.peak_detector: {type: field, group: release, tau: 5, h: -5, beta: 4, lateral: [{gain: 2}], noise: 1}
  shape.attention_boost: {type: stimulus, over: [], to: shape.attention, amplitude: 0.03401, group: shape}
  shape.contrast_boost: {type: stimulus, over: [], to: shape.contrast, amplitude: 0.04218, group: shape}
  shape.working_memory_trace: {type: trace, from: shape.working_memory, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay, group: shape}
  shape.contrast_trace: {type: trace, from: shape.contrast, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay, group: shape}
  shape.word_binding_trace: {type: trace, group: words, from: shape.word_binding, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}
  shape.scene_memory_trace: {type: trace, group: scene, from: shape.scene_memory, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}
connections:
- {from: retinal_attention, to: inhibition_of_return, gain: 1.3, sigma: 4}
- {from: inhibition_of_return, to: retinal_attention, gain: -16, sigma: 4}
- {from: satisfaction, to: inhibition_of_return, gain: 3}
- {from: transform.attention, to: spatial_attention, gain: 11, sigma: 4}
- {from: transform.inhibition, to: spatial_attention, gain: -14, sigma: 4}
- {from: transform.back, to: retinal_attention, gain: 4, sigma: 4}
- {from: spatial_attention, to: spatial_contrast, gain: 2.5, sigma: 4}
- {from: spatial_attention, to: spatial_memory, gain: 3.5, sigma: 4}
- {from: spatial_contrast, to: spatial_attention, gain: 3, sigma: 5}
- {from: spatial_memory, to: spatial_contrast, gain: -10, sigma: 4}
- {from: spatial_contrast_trace, to: spatial_contrast, gain: 0.1, sigma: 5}
- {from: spatial_memory_trace, to: spatial_memory, gain: 0.1, sigma: 5}
- {from: word_field_trace, to: word_field, gain: 0.1}
- {from: retinal_attention, to: look.left, window: {position: 10, sigma: 10, ring: false}}
- {from: retinal_attention, to: look.mid_left, window: {position: 30, sigma: 10, ring: false}}
- {from: retinal_attention, to: look.center, window: {position: 50, sigma: 4, ring: false}}
- {from: retinal_attention, to: look.mid_right, window: {position: 70, sigma: 10, ring: false}}
- {from: retinal_attention, to: look.right, window: {position: 90, sigma: 10, ring: false}}
- {from: color.visual, to: retinal_attention, gain: 0.55, sigma: 4, group: color}
- {from: color.visual, to: inhibition_of_return, gain: 0.125, sigma: 4, group: color}
- {from: color.visual, to: spatial_contrast, gain: 0.625, sigma: 4, offset: $gaze_offset, group: color}
- {from: color.visual, to: spatial_memory, gain: 0.2, sigma: 4, offset: $gaze_offset, group: color}
- {from: color.visual, to: color.attention, gain: 0.8, sigma: 4, group: color}
- {from: color.visual, to: color.contrast, gain: 2.5, sigma: 4, group: color}
- {from: color.visual, to: color.working_memory, gain: 0.3, sigma: 4, group: color}
- {from: retinal_attention, to: color.visual, gain: 2.25, sigma: 4, group: color}
- {from: spatial_attention, to: color.scene_attention, gain: 4.8, sigma: 4, group: color}
- {from: spatial_attention, to: color.scene_memory, gain: 1, sigma: 4, group: color}
- {from: spatial_memory, to: color.scene_memory, gain: 1.85, sigma: 4, group: color}
- {from: color.attention, to: color.visual, gain: 1.25, sigma: 4, group: color}
- {from: color.attention, to: color.contrast, gain: 4.7, sigma: 4, group: color}
- {from: color.attention, to: color.working_memory, gain: 3.5, sigma: 4, group: color}
- {from: color.attention, to: color.scene_attention, gain: 1, sigma: 4, group: color}
- {from: color.attention, to: color.scene_memory, gain: 1.2, sigma: 4, group: color}
- {from: color.attention, to: color.word_binding, gain: 1, sigma: 4, group: color}
- {from: color.contrast, to: color.attention, gain: 4, sigma: 4, group: color}
- {from: color.working_memory, to: color.contrast, gain: -25, sigma: 4, group: color}
- {from: color.working_memory, to: color.scene_memory, gain: 1.75, sigma: 4, group: color}
- {from: color.scene_attention, to: spatial_attention, gain: 0.75, sigma: 4, group: color}
- {from: color.scene_attention, to: spatial_contrast, gain: -0.375, sigma: 4, group: color}
- {from: color.scene_attention, to: spatial_memory, gain: 0.2, sigma: 4, group: color}
- {from: color.scene_attention, to: color.contrast, gain: -0.75, sigma: 4, group: color}
- {from: color.scene_attention, to: color.working_memory, gain: 0.4, sigma: 4, group: color}
- {from: color.scene_attention, to: color.word_binding, gain: 0.25, sigma: 5, group: color}
- {from: color.scene_memory, to: spatial_memory, gain: 0.3, sigma: 4, group: color}
- {from: color.scene_memory, to: color.working_memory, gain: 0.3, sigma: 4, group: color}
- {from: color.scene_memory, to: color.scene_attention, gain: 5.5, sigma: 4, group: color}
- {from: color.scene_attention, to: color.peak_detector, gain: 0.035, group: color}
- {from: color.peak_detector, to: satisfaction, gain: 3, group: color}
- {from: satisfaction, to: color.scene_attention, gain: -2, group: color}
- {from: satisfaction, to: color.attention, gain: -7, group: color}
- {from: word_field, to: color.word_binding, gain: 4.25, group: color}
- {from: color.word_binding, to: word_field, gain: 0.05, sigma: 4, group: color}
- {from: color.word_binding, to: color.contrast, gain: 15, sigma: 5, group: color}
- {from: color.working_memory_trace, to: color.working_memory, gain: 0.1, sigma: 5, group: color}
- {from: color.contrast_trace, to: color.contrast, gain: 0.1, sigma: 5, group: color}
- {from: color.word_binding_trace, to: color.word_binding, gain: 4, group: color}
- {from: color.scene_memory_trace, to: color.scene_memory, gain: 1, sigma: 5, group: color}
- {from: shape.visual, to: retinal_attention, gain: 0.55, sigma: 4, group: shape}
- {from: shape.visual, to: inhibition_of_return, gain: 0.125, sigma: 4, group: shape}
- {from: shape.visual, to: spatial_contrast, gain: 0.625, sigma: 4, offset: $gaze_offset, group: shape}
- {from: shape.visual, to: spatial_memory, gain: 0.2, sigma: 4, offset: $gaze_offset, group: shape}
- {from: shape.visual, to: shape.attention, gain: 0.8, sigma: 4, group: shape}
- {from: shape.visual, to: shape.contrast, gain: 2.5, sigma: 4, group: shape}
- {from: shape.visual, to: shape.working_memory, gain: 0.3, sigma: 4, group: shape}
- {from: retinal_attention, to: shape.visual, gain: 2.25, sigma: 4, group: shape}
- {from: spatial_attention, to: shape.scene_attention, gain: 4.8, sigma: 4, group: shape}
- {from: spatial_attention, to: shape.scene_memory, gain: 1, sigma: 4, group: shape}
- {from: spatial_memory, to: shape.scene_memory, gain: 1.85, sigma: 4, group: shape}
- {from: shape.attention, to: shape.visual, gain: 1.25, sigma: 4, group: shape}
- {from: shape.attention, to: shape.contrast, gain: 4.7, sigma: 4, group: shape}
- {from: shape.attention, to: shape.working_memory, gain: 3.5, sigma: 4, group: shape}
- {from: shape.attention, to: shape.scene_attention, gain: 1, sigma: 4, group: shape}
- {from: shape.attention, to: shape.scene_memory, gain: 1.2, sigma: 4, group: shape}
- {from: shape.attention, to: shape.word_binding, gain: 1, sigma: 4, group: shape}
- {from: shape.contrast, to: shape.attention, gain: 4, sigma: 4, group: shape}
- {from: shape.working_memory, to: shape.contrast, gain: -25, sigma: 4, group: shape}
- {from: shape.working_memory, to: shape.scene_memory, gain: 1.75, sigma: 4, group: shape}
- {from: shape.scene_attention, to: spatial_attention, gain: 0.75, sigma: 4, group: shape}
- {from: shape.scene_attention, to: spatial_contrast, gain: -0.375, sigma: 4, group: shape}
- {from: shape.scene_attention, to: spatial_memory, gain: 0.2, sigma: 4, group: shape}
- {from: shape.scene_attention, to: shape.contrast, gain: -0.75, sigma: 4, group: shape}
- {from: shape.scene_attention, to: shape.working_memory, gain: 0.4, sigma: 4, group: shape}
- {from: shape.scene_attention, to: shape.word_binding, gain: 0.25, sigma: 5, group: shape}
- {from: shape.scene_memory, to: spatial_memory, gain: 0.3, sigma: 4, group: shape}
- {from: shape.scene_memory, to: shape.working_memory, gain: 0.3, sigma: 4, group: shape}
- {from: shape.scene_memory, to: shape.scene_attention, gain: 5.5, sigma: 4, group: shape}
- {from: shape.scene_attention, to: shape.peak_detector, gain: 0.035, group: shape}
- {from: shape.peak_detector, to: satisfaction, gain: 3, group: shape}
- {from: satisfaction, to: shape.scene_attention, gain: -2, group: shape}
- {from: satisfaction, to: shape.attention, gain: -7, group: shape}
- {from: word_field, to: shape.word_binding, gain: 4.25, group: shape}
- {from: shape.word_binding, to: word_field, gain: 0.05, sigma: 4, group: shape}
- {from: shape.word_binding, to: shape.contrast, gain: 15, sigma: 5, group: shape}
- {from: shape.working_memory_trace, to: shape.working_memory, gain: 0.1, sigma: 5, group: shape}
- {from: shape.contrast_trace, to: shape.contrast, gain: 0.1, sigma: 5, group: shape}
- {from: shape.word_binding_trace, to: shape.word_binding, gain: 4, group: shape}
- {from: shape.scene_memory_trace, to: shape.scene_memory, gain: 1, sigma: 5, group: shape}
circuits:
  feature_pathway: {arguments: [feature], nodes: {object: {type: stimulus, group: vision, event: object, to: visual, amplitude: 5.25, sigma: 5}, visual: {type: field,
        group: vision, over: [$feature, space], tau: 5, h: -5, beta: 2, lateral: [{gain: 6, sigma: 4}, {gain: -7.5, sigma: 8}], global: -0.00025, noise: {strength: 1,
          sigma: 1}}, working_memory: {type: field, over: [$feature], tau: 5, h: -4, beta: 4, lateral: [{gain: 24, sigma: 2}, {gain: -23, sigma: 4}], global: -0.125,
        noise: {strength: 1, sigma: 1}}, contrast: {type: field, over: [$feature], tau: 5, h: -5, beta: 4, lateral: [{gain: 8, sigma: 4}], noise: {strength: 1, sigma: 1}},
      attention: {type: field, over: [$feature], tau: 5, h: -5, beta: 4, lateral: [{gain: 8, sigma: 4}], global: -1, noise: {strength: 1, sigma: 1}}, word_binding: {
        type: field, group: words, over: [$feature, word], tau: 5, h: -4, beta: 4, lateral: [{gain: 33, sigma: {$feature: 10, word: 0}}], global: -1.3, noise: 0.5},
      scene_attention: {type: field, group: scene, over: [$feature, space], tau: 5, h: -5, beta: 4, lateral: [{gain: 2.5, sigma: 4}], global: -0.0265, noise: {strength: 1,
          sigma: 1}}, scene_memory: {type: field, group: scene, over: [$feature, space], tau: 5, h: -5, beta: 4, lateral: [{gain: 14.5, sigma: 4}, {gain: -16.5, sigma: 8}],
        noise: {strength: 1, sigma: 1}}, peak_detector: {type: field, group: release, tau: 5, h: -5, beta: 4, lateral: [{gain: 2}], noise: 1}, attention_boost: {
        type: stimulus, over: [], to: attention, amplitude: 0.03401}, contrast_boost: {type: stimulus, over: [], to: contrast, amplitude: 0.04218}, working_memory_trace: {
        type: trace, from: working_memory, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}, contrast_trace: {type: trace, from: contrast, threshold: 0.8,
        tau_build: $tau_build, tau_decay: $tau_decay}, word_binding_trace: {type: trace, group: words, from: word_binding, threshold: 0.8, tau_build: $tau_build,
        tau_decay: $tau_decay}, scene_memory_trace: {type: trace, group: scene, from: scene_memory, threshold: 0.8, tau_build: $tau_build, tau_decay: $tau_decay}},
    connections: [{from: visual, to: retinal_attention, gain: 0.55, sigma: 4}, {from: visual, to: inhibition_of_return, gain: 0.125, sigma: 4}, {from: visual, to: spatial_contrast,
        gain: 0.625, sigma: 4, offset: $gaze_offset}, {from: visual, to: spatial_memory, gain: 0.2, sigma: 4, offset: $gaze_offset}, {from: visual, to: attention,
        gain: 0.8, sigma: 4}, {from: visual, to: contrast, gain: 2.5, sigma: 4}, {from: visual, to: working_memory, gain: 0.3, sigma: 4}, {from: retinal_attention,
        to: visual, gain: 2.25, sigma: 4}, {from: spatial_attention, to: scene_attention, gain: 4.8, sigma: 4}, {from: spatial_attention, to: scene_memory, gain: 1,
        sigma: 4}, {from: spatial_memory, to: scene_memory, gain: 1.85, sigma: 4}, {from: attention, to: visual, gain: 1.25, sigma: 4}, {from: attention, to: contrast,
        gain: 4.7, sigma: 4}, {from: attention, to: working_memory, gain: 3.5, sigma: 4}, {from: attention, to: scene_attention, gain: 1, sigma: 4}, {from: attention,
        to: scene_memory, gain: 1.2, sigma: 4}, {from: attention, to: word_binding, gain: 1, sigma: 4}, {from: contrast, to: attention, gain: 4, sigma: 4}, {from: working_memory,
        to: contrast, gain: -25, sigma: 4}, {from: working_memory, to: scene_memory, gain: 1.75, sigma: 4}, {from: scene_attention, to: spatial_attention, gain: 0.75,
        sigma: 4}, {from: scene_attention, to: spatial_contrast, gain: -0.375, sigma: 4}, {from: scene_attention, to: spatial_memory, gain: 0.2, sigma: 4}, {from: scene_attention,
        to: contrast, gain: -0.75, sigma: 4}, {from: scene_attention, to: working_memory, gain: 0.4, sigma: 4}, {from: scene_attention, to: word_binding, gain: 0.25,
        sigma: 5}, {from: scene_memory, to: spatial_memory, gain: 0.3, sigma: 4}, {from: scene_memory, to: working_memory, gain: 0.3, sigma: 4}, {from: scene_memory,
        to: scene_attention, gain: 5.5, sigma: 4}, {from: scene_attention, to: peak_detector, gain: 0.035}, {from: peak_detector, to: satisfaction, gain: 3}, {from: satisfaction,
        to: scene_attention, gain: -2}, {from: satisfaction, to: attention, gain: -7}, {from: word_field, to: word_binding, gain: 4.25}, {from: word_binding, to: word_field,
        gain: 0.05, sigma: 4}, {from: word_binding, to: contrast, gain: 15, sigma: 5}, {from: working_memory_trace, to: working_memory, gain: 0.1, sigma: 5}, {from: contrast_trace,
        to: contrast, gain: 0.1, sigma: 5}, {from: word_binding_trace, to: word_binding, gain: 4}, {from: scene_memory_trace, to: scene_memory, gain: 1, sigma: 5}]}
