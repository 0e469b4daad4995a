"""The mission worker: it implements one feature of a pi-missions mission."""
