"""Short lists with a false discovery rate. docs/selector_method.md describes the method."""
