"""The hook's quick path: letting an event through without loading the engine.

Theory of operation
-------------------

Nearly all of a hook's time goes on imports, and nearly every answer is "no objection". So once the
full path has answered, it leaves a **clearance** (`grant`): who holds the session, and which calls
they would let through as things stand. The next process reads that first (`answer`).

- **It can only let through.** Every refusal, every word for the agent or the person, and every
  event for the journal comes from the full path. So does whatever a clearance does not cover, and
  whatever follows any error here.
- **It has no rules of its own.** Those that need no run are the very functions that the full path
  calls. A role's tool guards are asked in advance, by the engine (`_engine/foresight.py`).
- **It trusts nothing stale.** A clearance lists its **conditions**: what was seen of each thing
  that it follows from, such as the claim, the settings and the journal's last entry (`probes`).
  Each is looked at again, and if one differs the clearance is void. Nobody has to revoke it.
- **It leaves the same traces**, by the same functions: the turn's activity, and its end.

The stop of a turn that changed nothing is cleared at its prompt (`_assistant/free_stop.py`).

Clearances are kept outside every project (`clearance`), so none can arrive with a folder. Deleting
them only costs time. A test pins which modules `answer` may import.
"""
