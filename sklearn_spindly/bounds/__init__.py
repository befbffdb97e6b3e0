"""The papers' bounds on the mean loss after k training rows, each vectorised in k.

A lower bound concerns the loss on all rows, training rows included, of a learner with no
intercept, centring or scaling. It holds on average over the problem's targets and
randomness, and only for the class of learners that its docstring names.
"""

from ._noise import noisy_lower_bound
from ._rank import (
    doubled_binary_lower_bound,
    power_loss_lower_bound,
    quarter_circle_tail,
    shifted_span_lower_bound,
    span_distance_lower_bound,
    span_lower_bound,
    svd_tail_lower_bound,
    sylvester_order_lower_bound,
    top_singular_value_lower_bound,
    two_layer_lower_bound,
    unseen_rows_lower_bound,
    with_replacement_lower_bound,
)
from ._rotation import (
    best_guess_loss,
    complemented_lower_bound,
    gaussian_lower_bound,
    permuted_lower_bound,
    sawtooth_lower_bound,
    shuffled_duplicates_lower_bound,
    sign_flipped_lower_bound,
)
from ._upper import (
    eg_upper_bound,
    noisy_spindly_upper_bound,
    pnorm_upper_bound,
    signed_eg_upper_bound,
    spindly_upper_bound,
)

__all__ = [
    "best_guess_loss",
    "complemented_lower_bound",
    "doubled_binary_lower_bound",
    "eg_upper_bound",
    "gaussian_lower_bound",
    "noisy_lower_bound",
    "noisy_spindly_upper_bound",
    "permuted_lower_bound",
    "pnorm_upper_bound",
    "power_loss_lower_bound",
    "quarter_circle_tail",
    "sawtooth_lower_bound",
    "shifted_span_lower_bound",
    "shuffled_duplicates_lower_bound",
    "sign_flipped_lower_bound",
    "signed_eg_upper_bound",
    "span_distance_lower_bound",
    "span_lower_bound",
    "spindly_upper_bound",
    "svd_tail_lower_bound",
    "sylvester_order_lower_bound",
    "top_singular_value_lower_bound",
    "two_layer_lower_bound",
    "unseen_rows_lower_bound",
    "with_replacement_lower_bound",
]
