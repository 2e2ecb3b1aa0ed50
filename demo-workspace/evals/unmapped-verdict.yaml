apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: unmapped-verdict }
target: unmapped-verdict
cases:
  - id: lamps
    input: Order two desk lamps for the warehouse.
    expect: { status: unverified }
