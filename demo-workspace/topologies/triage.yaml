apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: triage
  version: 1.0.0
  description: input_schema refuses a malformed ticket before any model is called.
input_schema:
  type: object
  required: [ticket, severity, text]
  additionalProperties: false
  properties:
    ticket: { type: string, pattern: "^T-[0-9]+$" }
    severity: { enum: [low, high, outage] }
    text: { type: string, minLength: 1 }
agents:
  root:
    id: dispatcher
    role: root
    model: { provider: scripted }
    prompt: { system: Choose the team for the ticket. }
    output_schema:
      type: object
      required: [team, page_now]
      additionalProperties: false
      properties:
        team: { enum: [billing, platform, accounts] }
        page_now: { type: boolean }
