# gatewatch eval . research
apiVersion: swarmkit/v1
kind: EvalSet
metadata:
  id: research
target: research
cases:
  - id: build-times
    input: With the cache, the median build went from 12 minutes to 9 minutes. Did it help?
    expect:
      contains: [9 minutes]
      not_contains: [60%]
