"""Short lists with a false discovery rate. docs/selection.md describes the method."""
