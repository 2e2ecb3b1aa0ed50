apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: order-report
  name: Order report
  description: The same validator, as a source of data.
category: capability
implementation:
  type: llm_prompt
  prompt: 'Does the order have a delivery address? Reply {"valid": true or false, "message": why}.'
provenance: { authored_by: vendor_published, version: 1.0.0 }
