"""Numerics on arrays. Nothing in this package imports scikit-learn."""
