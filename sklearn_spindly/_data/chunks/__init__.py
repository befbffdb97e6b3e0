"""Input that comes in chunks of rows: Dask collections, and memory-mapped arrays."""
