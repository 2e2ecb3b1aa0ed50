apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: router
  version: 1.0.0
  description: Three workers each send almost-JSON of another kind, and are corrected.
agents:
  root:
    id: finalizer
    role: root
    model: { provider: scripted }
    prompt: { system: Delegate the request and then answer it from the results. }
    output_schema: schemas/answer.json
    children:
      - id: router
        role: worker
        model: { provider: scripted }
        prompt: { system: Choose how to handle the request. }
        output_schema:
          type: object
          required: [route, reason]
          additionalProperties: false
          properties:
            route: { enum: [ANSWER, PLAN, ESCALATE] }
            reason: { type: string }
      - id: planner
        role: worker
        depends_on: [router]
        model: { provider: scripted }
        prompt: { system: List the steps. }
        output_schema:
          type: object
          required: [steps]
          additionalProperties: false
          properties:
            steps: { type: array, items: { type: string } }
      - id: tool-worker
        role: worker
        archetype: researcher
        depends_on: [planner]
        prompt: { system: Carry out the steps with your tools. }
        skills: [status-page]
