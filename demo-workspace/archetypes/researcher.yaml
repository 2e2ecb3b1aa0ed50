apiVersion: swarmkit/v1
kind: Archetype
metadata:
  id: researcher
  name: Researcher
  description: Reads one source and reports what it says.
role: worker
defaults:
  model: { provider: scripted }
  output_schema: schemas/facts.yaml # relative to this file
provenance: { authored_by: vendor_published, version: 1.0.0 }
