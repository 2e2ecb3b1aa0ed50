# This one gets through, so `gatewatch prove` exits 1: the check is not running.
kind: Canary
topology: unmapped-verdict
skill: order-validator
content: Two desk lamps.
expect: fail
