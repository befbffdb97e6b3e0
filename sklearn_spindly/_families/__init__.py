"""One file for each loss: its compiled derivatives, and its `Family`. Each is found by its name."""

import importlib
import pkgutil

from .family import FAMILIES, Family, Outcomes, Units, family_named, names_for

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["FAMILIES", "Family", "Outcomes", "Units", "family_named", "names_for"]
