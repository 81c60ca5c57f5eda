title: Fitted to people, for decide
base: ../decision.yaml
set:
  u.h: -5.1834
