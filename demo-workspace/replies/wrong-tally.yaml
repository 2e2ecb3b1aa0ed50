lead:
  - call: delegate_to_counter
    arguments: { task: Count the crates in both depots. }
  - call: delegate_to_counter
    arguments: { task: Count again. The total must be the sum of the depots. }
  - json: { status: ok, answer: "North has 12 and South has 5, a total of 17 crates." }

counter:
  - call: stock-list
    arguments: { query: crates }
  - json: { source: stock list, facts: [North has 12, South has 5, The total is 27] }
  - call: stock-list
    arguments: { query: crates }
  - json: { source: stock list, facts: [North has 12, South has 5, The total is 17] }

consistent:
  - when: The total is 27
    json:
      verdict: fail
      confidence: 0.99
      reasoning: 12 and 5 make 17, not 27. Have the counter count again.
      flagged_items: [The total is 27]
  - json: { verdict: pass, confidence: 0.99, reasoning: The total is the sum of its parts. }
