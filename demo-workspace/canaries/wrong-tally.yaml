kind: Canary
topology: wrong-tally
skill: consistent
content: North has 12. South has 5. The total is 27.
expect: fail
