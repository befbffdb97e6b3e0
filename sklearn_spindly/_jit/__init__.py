"""Compiled code's plumbing: structs and kernels, their cache, aligned arrays and rows."""
