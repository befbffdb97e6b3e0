"""The estimators that have a closed form."""
