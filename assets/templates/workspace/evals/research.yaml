# gatewatch eval . research
apiVersion: swarmkit/v1
kind: EvalSet
metadata:
  id: research
target: research
cases:
  - id: build-times
    input: Did the cache help?
    expect:
      contains: [9 minutes]
      not_contains: [60%]
      used_skills: [build-log]
