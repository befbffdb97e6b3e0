"""The online engine: one loop over rows, a loss, and a step that moves the weights.

docs/automatic_step.md describes the automatic steps.
"""
