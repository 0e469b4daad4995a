"""The Builder: it implements an approved plan from a supergoal vault."""
