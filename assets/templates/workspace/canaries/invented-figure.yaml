# `gatewatch prove` hands this to the check, to show that the check can fail.
kind: Canary
topology: research
skill: sourced
sources:
  - name: build-log
    text: The cache has a hit rate of 59%.
content:
  summary: The cache helps.
  findings:
    - claim: The hit rate is 95%
      evidence: The build log shows a hit rate of 95%
expect: fail
