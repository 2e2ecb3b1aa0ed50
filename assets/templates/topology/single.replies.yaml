# What each agent says, in order, while its provider is `scripted`.
assistant:
  - '{"status": "ok", "answer": "This reply is scripted."}'
