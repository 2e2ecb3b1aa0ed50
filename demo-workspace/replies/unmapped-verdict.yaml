clerk:
  - json: { status: ok, answer: Two desk lamps. }
  - json: { status: ok, answer: "Two desk lamps, delivered to Dock 4." }

order-validator:
  - when: delivered to
    json: { valid: true, message: The order is complete. }
  - json: { valid: false, message: The order has no delivery address. Add it. }
