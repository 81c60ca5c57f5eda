# An object at 10 on the retina is attended, bound and remembered at 30 in the world, and the model
# looks where it did.
title: "WOLVES with a gaze offset between the retina and the world"
base: wolves
events: wolves-gaze-offset.csv

parameters:
  gaze_offset: 20
