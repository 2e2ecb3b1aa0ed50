kind: Canary
topology: mapped-verdict
skill: order-is-valid
content: Two desk lamps.
expect: fail
