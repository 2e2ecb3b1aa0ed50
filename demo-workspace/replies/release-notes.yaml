writer:
  - call: benchmarks
    arguments: { query: export }
  - json:
      summary: Exports are faster.
      findings:
        - claim: A large export takes 9 seconds
          evidence: The benchmark export went from 14 seconds to 9 seconds
      confidence: 0.9
