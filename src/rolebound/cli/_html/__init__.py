"""The pages that `report --html` and `audit --html` print."""
