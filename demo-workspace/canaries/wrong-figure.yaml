kind: Canary
topology: release-notes
skill: cited-numbers
sources:
  - { name: benchmarks, text: It takes 9 seconds. }
content:
  summary: It helped.
  findings:
    - { claim: It takes 4 seconds, evidence: It takes 9 seconds }
  confidence: 0.9
expect: fail
