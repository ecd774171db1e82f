"""The experiments that `dualdiv evaluate` runs. Each module has a `run` that gives a report."""
