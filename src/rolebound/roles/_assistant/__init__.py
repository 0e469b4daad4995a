"""The assistant: an everyday coding agent at work beside a person. A run is one of its turns."""
