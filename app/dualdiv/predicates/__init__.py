"""The observed predicates: how each is built, its truths and its evidence."""
