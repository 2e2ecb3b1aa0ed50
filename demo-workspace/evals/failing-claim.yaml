apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: failing-claim }
target: failing-claim
cases:
  - id: invented-figure
    input: Did the new cache help?
    expect: { status: flagged, contains: [690 ms], not_contains: [Customers love] }
  - id: off-topic
    input: How do I bake banana bread?
    expect: { status: rejected }
