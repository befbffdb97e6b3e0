"""Every tuned number of the online engine. Sizes are in units of the columns and the target."""

from typing import NamedTuple

# Scales
RECENCY = 3.0  # a stream's t-th value counts as t², so that a misleading start heals
REACH_PER_VALUE, LEAST_REACH = 4.0, 100.0  # no value of n is √n scales out; this leaves a margin
FALSE_START = 16.1  # a first value over the second; not whole, or counts would tie
ABSURD = 1e24  # a squared deviation that is never believed, even in a single column
LOGIT_UNIT = 2.0  # the size of a score that separates classes well

# Losses
HUBER_THRESHOLD = 1.5  # in root mean square slopes
LEAST_CURVATURE = 0.1  # of the log loss, over its slope; bounds the step on a confident mistake

# The second-order step
WIDEST_BLOCK = 256  # columns; its cost grows with their square
REFRESH = 0.25  # the growth of the stream between exact solutions
LEAST_BREADTH = 0.4  # of the prior: a weight's variance over its mobility
SURPRISE = 2.0  # a change in the error by this factor shows that the model is out of date
FEWEST_SPARE_ROWS = 10  # beyond the degrees of freedom, for residuals to tell the noise
SHARPENING_ROUNDS = 5  # by which a weight under 1.7 standard errors has vanished


# The diagonal step. No weight moves faster than 1 / (averaging · age), as in least squares.
class Pace(NamedTuple):
    rate: float  # of θ, before the square root of the column's age divides it
    floor: float  # the mobility of the zero weights, over init_scale
    averaging: float
    birth: float  # the age of a new column


REGRESSION_PACE, CLASS_PACE = Pace(4.5, 0.45, 0.22, 10.0), Pace(1.5, 1.4, 0.5, 1.0)
INTERCEPT_RATE = 4.0
EXPOSURE_PRIOR = 30.0  # rows' worth of belief that a column's values are not special in the loss
FIT_START = 0.3  # several epochs can afford a smaller start than one pass
FULL_TOTAL = 0.75  # the share of EG's radius in use when it is doubled

# The isotropic step
INTERCEPT_SHARE = 0.5  # the intercept counts as this much of a typical row
MEMORY = 400.0  # steps stay near a full projection for min(4 · n_features, MEMORY) noisy rows
SETTLING_STEPS = 8  # a network's units follow the data for this long
NETWORK_UNIT = 4.0  # a network's output of 1, in sizes of the target
NEW_UNITS = 4.0  # a change of scale after which a warm start is no use

# Stopping
TRIAL_SHARE = 0.25  # of the rows, held out to find the best epoch
# Separable classes overfit on any number of rows. A few rows of a regression may well be exact.
FEWEST_FOR_TRIAL = {"classes": 20, "regression": 60}
GROWTH = 1e3  # a loss this many times the untrained learner's is divergence,
FINAL_GROWTH = 10.0  # and so is ending a fit of several epochs this far above it
