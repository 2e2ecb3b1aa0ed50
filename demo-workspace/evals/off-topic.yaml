apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: off-topic }
target: off-topic
cases:
  - id: baking
    input: How do I bake banana bread?
    expect: { status: rejected }
  - id: password
    input: How do I reset my password?
    expect: { contains: [Settings] }
