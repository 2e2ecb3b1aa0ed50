apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: "__name__"
  version: 0.1.0
  description: One agent answers a question.
agents:
  root:
    id: assistant
    role: root
    # `scripted` plays replies/__name__.yaml. Name a real provider and model when you are ready.
    model: { provider: scripted, name: script }
    prompt:
      system: Answer the question briefly. If you cannot, set status to "unknown" and say what is missing.
    output_schema:
      type: object
      required: [status, answer]
      additionalProperties: false
      properties:
        status: { enum: [ok, unknown] }
        answer: { type: string, minLength: 1 }
