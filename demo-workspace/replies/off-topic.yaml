on-topic:
  - when: banana bread
    json:
      verdict: fail
      confidence: 0.99
      reasoning: Baking is not about the service.
      suggested_response: I can only help with questions about the service.
  - json: { verdict: pass, confidence: 0.97, reasoning: It asks about the service. }

helpdesk:
  - json: { status: ok, answer: "Open Settings, then Security, then Reset password." }
