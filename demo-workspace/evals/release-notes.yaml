apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: release-notes }
target: release-notes
cases:
  - id: exports
    input: The benchmark export went from 14 seconds to 9 seconds. Write the release note.
    expect: { contains: [9 seconds] }
