# An object at 10 on the retina is attended, bound and remembered at 30 in the world, and the model
# looks where it did. The base passes attention through a transform, but feeds the visual fields
# straight into spatial contrast and memory. Unless those shift too, it never lets go of an object.
title: "WOLVES with a gaze offset between the retina and the world"
base: wolves
events: wolves-gaze-offset.csv

parameters:
  gaze_offset: 20

set:
  "*.visual->spatial_contrast.offset": $gaze_offset
  "*.visual->spatial_memory.offset": $gaze_offset
