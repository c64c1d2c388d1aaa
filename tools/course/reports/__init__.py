"""What a run writes for people and for the gradebook."""
