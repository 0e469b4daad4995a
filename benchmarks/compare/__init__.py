"""What a guard costs, against the least that is possible and against other libraries."""
