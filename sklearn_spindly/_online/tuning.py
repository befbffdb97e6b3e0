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
FAR = 10.0  # thresholds, beyond which an error adds no more to a stream's scale of y
LEAST_CURVATURE = 0.1  # of the log loss, over its slope; bounds the step on a confident mistake

# The second-order step
WIDEST_BLOCK = 256  # columns; its cost grows with their square
REFRESH = 0.25  # the growth of the stream between exact solutions
LEAST_BREADTH = 0.4  # of the prior: a weight's variance over its mobility
SURPRISE = 2.0  # a change in the error by this factor shows that the model is out of date
SETTLED = 1e-6  # an epoch that changes the loss by less than this share needs no new solution
BROADER, BETTER = 100.0, 1.1  # a prior that is tried besides, and by how much it must win
FEWEST_SPARE_ROWS = 3  # beyond the degrees of freedom, for residuals to tell the noise


# The diagonal step. In the end no weight outruns 1 / (averaging · age), as in least squares.
class Pace(NamedTuple):
    rate: float  # of θ, before the square root of the column's age divides it
    floor: float  # the mobility of the zero weights, over init_scale
    averaging: float
    birth: float  # the age of a new column
    sharpening: float  # the rate at which the prior's sharpness is learned


REGRESSION_PACE, CLASS_PACE = Pace(4.5, 0.45, 0.4, 5.0, 0.5), Pace(1.1, 1.4, 0.25, 1.0, 0.5)
PLAIN_PACE = Pace(1.2, 0.15, 0.22, 5.0, 0.0)  # of EGU, EG and the p-norm algorithm
PLAIN_FIT_PACE = PLAIN_PACE._replace(rate=2.5)  # a fit cools its steps, and stops early
YOUTH = 130.0  # rows, besides one for each non-zero of a row, until `averaging` half applies
RELIEF = 2.0  # standard errors, from which a weight is hardly pulled towards zero
SHARPEST = 3.0  # the largest pull towards zero, in standard errors of the gradient
INTERCEPT_RATE, FACTOR_RATE = 4.0, 0.6
RECENT = 5.0  # a regression's noise is measured over about the last fifth of the rows
MOST_FACTORS, MOST_LOADINGS = 16, 2**20
FEWEST_COMMON = 16  # columns, for factors to be sought
LEAST_LEFT = 0.15  # of what is left of the mean column's variance, for one that is nearly constant
STANDS_OUT = 8.0  # a factor's variance over what is left of a column's
DISTRUST = 20.0  # how much a column's second value is taken to exceed its first, until some have
INHERITED = 100.0  # rows' worth of belief in weights that are assigned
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
