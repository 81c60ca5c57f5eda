format: 1
studies:
- ../decide.yaml
free:
  u.h: {range: [-6.0, -4.0]}
budget: 20
participants: 4
