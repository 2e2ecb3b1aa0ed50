# `gatewatch prove` hands this to the check, to show that the check can fail.
kind: Canary
topology: research
skill: cited-numbers
content:
  summary: The cache helps.
  findings:
    - claim: The hit rate is 95%
      evidence: The dashboard shows a hit rate of 59%
expect: fail
