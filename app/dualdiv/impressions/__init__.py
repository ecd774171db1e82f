"""What was shown and chosen: the ids of lists, experiments, and what they add up to."""
