# What each agent says, in order, while its provider is `scripted`.
analyst:
  # The tool is real. It reads data/builds.txt.
  - call: build-log
    arguments: { query: median }
  # No source says 60%, so `sourced` sends this draft back.
  - |
    {
      "summary": "Builds are faster with the cache.",
      "findings": [
        {
          "claim": "Builds take 60% less time",
          "evidence": "The median build went from 12 minutes to 9 minutes"
        }
      ]
    }
  # Put a wrong figure in this revision, and the run ends flagged.
  - |
    {
      "summary": "Builds are faster with the cache.",
      "findings": [
        {
          "claim": "Builds take 9 minutes instead of 12",
          "evidence": "The median build went from 12 minutes to 9 minutes"
        }
      ]
    }
