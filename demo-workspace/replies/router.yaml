finalizer:
  - call: delegate_to_router
    arguments: { task: Find out why uploads are slow. }
  - json: { status: ok, answer: Uploads are slow because storage is being repaired. }

router:
  # Prose around the JSON.
  - 'Happy to help! {"route": "PLAN", "reason": "It needs a look-up."} Anything else?'
  - json: { route: PLAN, reason: It needs a look-up. }

planner:
  # A string where an array belongs.
  - json: { steps: "1) read the status page 2) report" }
  - json: { steps: [Read the status page, Report] }

tool-worker:
  - call: status-page
    arguments: { query: storage }
  # A trailing comma.
  - '{"source": "status page", "facts": ["Storage is degraded during a repair"],}'
  - json: { source: status page, facts: [Storage is degraded during a repair] }
