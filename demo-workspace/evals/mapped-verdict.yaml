apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: mapped-verdict }
target: mapped-verdict
cases:
  - id: lamps
    input: Order two desk lamps for the warehouse.
    expect: { status: passed }
