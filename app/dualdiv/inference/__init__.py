"""PSL programs: parsing, grounding, the exact solver, weight learning and the pslpython engine."""
