"""The problem families of the two papers, in which a label equals one input feature."""

from ._bits import make_bit_patterns, make_parity
from ._hadamard import make_duplicated_hadamard, make_hadamard
from ._hadamard_matrix import hadamard_matrix
from ._random import make_gaussian, make_random_signs
from ._sampling import sample_rows

__all__ = [
    "hadamard_matrix",
    "make_bit_patterns",
    "make_duplicated_hadamard",
    "make_gaussian",
    "make_hadamard",
    "make_parity",
    "make_random_signs",
    "sample_rows",
]
