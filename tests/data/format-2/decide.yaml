model: decision.yaml
participants: 3
between: {u.tau: [10, 15]}
individuals: {cue.amplitude: {normal: [6.5, 0.2]}}
design:
  trials:
    go:
      factors: {place: [6, 18]}
      reset: true
      duration_ms: 100
      until: {node: u, above: 1}
      events: [{stimulus: cue, onset_ms: 0, duration_ms: 100, x: $place}]
  repeat: 2
  shuffle: true
  measures:
    latency: {node: rt, by: place}
    error: {node: where, minus: $place}
human:
  - {condition: "10", measure: latency, value: 15, se: 1}
  - {condition: "15", measure: latency, value: 22, se: 1}
fit: {rule: rmse, measures: latency}
contrasts: [{measure: latency, between: ["15", "10"]}]
