"""Gradient flow on the spindly network, θ' = -∇L(a sinh θ), by backward Euler steps.

docs/path_solver.md describes the method.
"""
