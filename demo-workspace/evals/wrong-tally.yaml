apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: wrong-tally }
target: wrong-tally
cases:
  - id: crates
    input: How many crates are in stock?
    expect: { contains: [17 crates] }
