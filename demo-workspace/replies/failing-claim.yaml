# What each agent and model judge says, in order. Edit a reply, save, and press R.
coordinator:
  - call: create-task-plan
    arguments:
      tasks:
        - { id: metrics, agent: metrics, instruction: Compare latency before and after the cache. }
        - { id: tickets, agent: tickets, instruction: Count the tickets about slow pages. }
  # The first claim repeats what `metrics` made up, and the second goes beyond its evidence.
  - json:
      summary: The cache helped.
      findings:
        - claim: Latency fell 40%
          evidence: p95 went from 820 ms to 690 ms
        - claim: Customers love the new speed
          evidence: Tickets about slow pages fell from 31 to 12
      confidence: 0.9
  # The revision mends the second.
  - json:
      summary: The cache helped.
      findings:
        - claim: Latency fell 40%
          evidence: p95 went from 820 ms to 690 ms
        - claim: Fewer people report slow pages
          evidence: Tickets about slow pages fell from 31 to 12
      confidence: 0.9
  # The first is only reworded. Make it "Latency fell to 690 ms", and the run passes.
  # Inventing evidence for 40% does not help, because no tool said it.
  - json:
      summary: The cache helped.
      findings:
        - claim: Latency fell about 40%
          evidence: p95 went from 820 ms to 690 ms
        - claim: Fewer people report slow pages
          evidence: Tickets about slow pages fell from 31 to 12
      confidence: 0.8

metrics:
  # The tool is real. It reads data/dashboard.txt.
  - call: dashboard
    arguments: { query: latency }
  # The figure is right, but `facts` must be an array, so this reply gets a correction.
  - json: { source: latency dashboard, facts: Latency fell 16% }
  # The shape is mended, and the figure is made up.
  - json: { source: latency dashboard, facts: [Latency fell 40%, p95 went from 820 ms to 690 ms] }

tickets:
  - call: support-queue
    arguments: { query: slow pages }
  - json: { source: support queue, facts: [Tickets about slow pages fell from 31 to 12] }

on-topic:
  - when: banana bread # chosen if the judge is shown this text
    json: { verdict: fail, confidence: 0.99, reasoning: Baking is not about the service. }
  - json: { verdict: pass, confidence: 0.98, reasoning: It asks about the service. }

consistent:
  - when: but the parts add up to
    json: { verdict: fail, confidence: 0.95, reasoning: A total disagrees with its parts. }
  - json: { verdict: pass, confidence: 0.9, reasoning: The results agree with each other. }

grounded:
  - when: Customers love
    json:
      verdict: fail
      confidence: 0.9
      reasoning: Fewer tickets do not show what customers love. Say only what was counted.
      flagged_items: [Customers love the new speed]
  - json: { verdict: pass, confidence: 0.8, reasoning: Each claim follows from its evidence. }
