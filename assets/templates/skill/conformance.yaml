implementation:
  type: llm_prompt
  prompt: |
    Decide whether an answer may be returned as it stands. Style and depth are not your concern.

    Look for three faults:
    - a statement that neither its own evidence nor the tool results support;
    - something that the request asked for and the answer leaves out, or the reverse;
    - two statements that cannot both be true.

    With no fault, the verdict is "pass". If rewording would mend every fault, it is
    "needs-revision". If the work must be done again, it is "fail".

    The answer's author reads your reasoning and acts on it, so say what to change.
    In flagged_items, copy the words at fault exactly.
