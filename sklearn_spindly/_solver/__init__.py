"""Gradient flow on the spindly network, θ' = -∇L(w(θ)), by backward Euler steps.

One solver runs over three interfaces: a `Loss`, a `Matrix` and a `Mirror` from θ to the weights.
Several *paths*, such as the folds and the fit on all rows, advance together and share each pass
over the matrix. Arrays have one *vector* for each path and output, path by path.
docs/path_solver.md describes the method.
"""
