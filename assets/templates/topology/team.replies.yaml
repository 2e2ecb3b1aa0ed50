# What each agent says, in order, while its provider is `scripted`.
coordinator:
  - call: delegate_to_worker
    arguments: { task: Look into the request. }
  - '{"status": "ok", "answer": "The worker says that its reply is scripted."}'
worker:
  - '{"notes": ["This reply is scripted."]}'
