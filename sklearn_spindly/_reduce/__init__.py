"""Ways to pose a dataset to the solver: its rows, or a quadratic that stands for them."""
