# The 2018 paper describes two links that the authors' released values switch off. Their signs are
# the paper's. It gives no gains, so these are ours; with both at 0 this is the base again.
# In the events an object is named, and then the word alone calls its features to attention.
title: "WOLVES with the further links that the 2018 paper describes"
base: wolves
events: wolves-2018-links.csv

parameters:
  word_to_attention: 9    # a known word draws attention to its features directly
  contrast_to_memory: 1   # contrast and working memory inhibit each other

connections:
  - {from: color.word_binding, to: color.attention,      gain: $word_to_attention,   sigma: 4}
  - {from: shape.word_binding, to: shape.attention,      gain: $word_to_attention,   sigma: 4}
  - {from: color.contrast,     to: color.working_memory, gain: -$contrast_to_memory, sigma: 4}
  - {from: shape.contrast,     to: shape.working_memory, gain: -$contrast_to_memory, sigma: 4}
