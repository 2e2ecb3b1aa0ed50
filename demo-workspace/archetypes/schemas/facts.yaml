type: object
required: [source, facts]
additionalProperties: false
properties:
  source: { type: string }
  facts:
    type: array
    minItems: 1
    items: { type: string }
