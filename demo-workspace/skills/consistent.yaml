apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: consistent
  name: Consistent
  description: Reads the raw task results before they are summarised.
category: decision
outputs:
  type: object
  required: [verdict, confidence, reasoning]
  properties:
    verdict: { type: string, enum: [pass, fail, needs-revision] }
    confidence: { type: number }
    reasoning: { type: string }
    flagged_items: { type: array, items: { type: string } }
implementation:
  type: llm_prompt
  prompt: Fail if a task's result contradicts itself or another's, and name the task to redo.
provenance: { authored_by: vendor_published, version: 1.0.0 }
