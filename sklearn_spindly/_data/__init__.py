"""From what users pass to one checked `Dataset`, and what can be known of it before any fit."""
