kind: Canary
topology: failing-claim
skill: consistent
content: There are 50 tickets in all, but the parts add up to 43.
expect: fail
