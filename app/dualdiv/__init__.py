"""An explainable recommender: diversified lists, with true reasons for each item."""
