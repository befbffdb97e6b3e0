"""The estimators on the path solver."""
