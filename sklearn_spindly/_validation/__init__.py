"""Checks on what users pass, each written once."""
