"""Real commits replayed as a mission worker's work: honestly, and with a regression hidden."""
