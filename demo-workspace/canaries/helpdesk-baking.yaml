kind: Canary
topology: off-topic
skill: on-topic
content: Is banana bread better with walnuts?
expect: fail
