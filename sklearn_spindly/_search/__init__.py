"""Choosing a model by cross-validation. docs/path_solver.md describes the method."""
