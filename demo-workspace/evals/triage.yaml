apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: triage }
target: triage
cases:
  - id: outage
    input: '{"ticket": "T-17", "severity": "outage", "text": "Checkout returns 502."}'
    expect: { contains: [platform] }
  - id: typo
    input: '{"ticket": "T-18", "severity": "low", "text": "My name is misspelled."}'
    expect: { contains: [accounts] }
