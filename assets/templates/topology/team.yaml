apiVersion: swarmkit/v1
kind: Topology
metadata:
  name: "__name__"
  version: 0.1.0
  description: A coordinator hands the work to a worker and reports back.
agents:
  root:
    id: coordinator
    role: root
    # `scripted` plays replies/__name__.yaml. Name a real provider and model when you are ready.
    model: { provider: scripted, name: script }
    prompt:
      system: Give the work to your worker, then answer from its result alone.
    output_schema:
      type: object
      required: [status, answer]
      additionalProperties: false
      properties:
        status: { enum: [ok, unknown] }
        answer: { type: string, minLength: 1 }
    children:
      - id: worker
        role: worker
        model: { provider: scripted, name: script }
        prompt:
          system: Do the task, and list what you found as short notes.
        output_schema:
          type: object
          required: [notes]
          additionalProperties: false
          properties:
            notes: { type: array, items: { type: string } }
