"""The estimators on the online loop."""
