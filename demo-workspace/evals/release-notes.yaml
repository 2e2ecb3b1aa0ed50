apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: release-notes }
target: release-notes
cases:
  - id: exports
    input: Write the release note about exports.
    expect: { contains: [9 seconds], used_skills: [benchmarks] }
