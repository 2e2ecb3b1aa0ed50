apiVersion: swarmkit/v1
kind: Skill
metadata:
  id: status-page
  name: Status page
  description: Looks up a component's state.
category: capability
implementation:
  type: llm_prompt
  prompt: You are the status page. State the named component's condition in one sentence.
provenance: { authored_by: vendor_published, version: 1.0.0 }
