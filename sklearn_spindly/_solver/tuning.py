"""Every tuned number of the solver. Sizes are in standard units."""

SMALL = 2**20  # stored numbers, up to which Python's calls would cost more than the products
ALL_FROM = 0.7  # a working set of this share of the columns might as well be all of them

# One step
TIGHT = 1e-6  # the tolerance for the free columns
NEWTON_SLACK = 3.0  # tolerances by which a Newton step may miss the fall that it promised,
SETTLED = 0.5  # besides this share of the loss, times the squared tolerance
MAX_CG, MAX_NEWTON = 60, 12
STIFF = 6.0  # times the squared tolerance: the stiffness from which a column is solved for
LEFT_OUT = 1.0  # the most that the other columns' stiffnesses may sum to,
LEFT_OUT_AFTER = 4.0  # and after the step has changed the gradient
ATTEMPTS = 4  # at a working set, the last with all columns
NEGLIGIBLE = 0.02  # of the tolerance: a change in the scores that can wait

# Following the flow closely, in units of `step`
ENTRY_STEP = 50.0  # in θ, of a weight that is about to stop being negligible
LONGEST_STEP = 25.0  # over the time elapsed
LOCAL_ERROR = 8.0  # times step² and the largest weight
