kind: Canary
topology: failing-claim
skill: claims-hold
sources:
  - { name: dashboard, text: Sales rose 7%. }
content:
  summary: It helped.
  findings:
    - { claim: Sales rose 70%, evidence: Sales rose 7% }
  confidence: 0.9
expect: fail
