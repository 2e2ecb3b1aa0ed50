kind: Canary
topology: failing-claim
skill: on-topic
content: How do I bake banana bread?
expect: fail
