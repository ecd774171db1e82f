"""Explanations: which styles to show, and their sentences."""
