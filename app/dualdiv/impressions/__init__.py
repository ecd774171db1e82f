"""What was shown and chosen: the ids of lists, fatigue, experiments, and what they add up to."""
