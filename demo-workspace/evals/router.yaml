apiVersion: swarmkit/v1
kind: EvalSet
metadata: { id: router }
target: router
cases:
  - id: slow-uploads
    input: Why are uploads slow?
    expect: { contains: [storage], used_skills: [status-page] }
