"""Every tuned number of the path solver and the search. Sizes are in standard units."""

# The data
FARTHEST = 3.3  # a column's scale is at least its largest deviation over this, as if Gaussian
BY_CHANCE = 0.1  # expected equals of a row, from which equal rows are taken for coincidence
ROW_SHARE = 0.05  # the most that one row's squared size may count, over that of all ordinary rows
TARGET_SHARE = 1.0  # cutting large targets biases the fit, so only one that outweighs all is cut
ORDINARY = 25.0  # a squared size up to this many times the usual always counts in full
HEAVY = 30.0  # a sample weight over the geometric mean, up to which it counts in full for scoring

# Costs. These choose between ways to the same model.
SMALL = 2**20  # stored numbers, up to which Python's calls would cost more than the products
SPARSE_BELOW = 0.12  # the share of non-zeros at which sparse and dense products cost the same
GRAM_PASSES = 5000  # multiplications for a Gram matrix, over those in a product with X
CHEAP = 2**29  # multiplications, up to which a rotation costs less than it can save
NARROW, WIDEST_ROTATION = 128, 2500  # dimensions that are always, and never, worth rotating
ROWS_PER_WEIGHT = 100  # from which a loss is near enough to its quadratic expansion,
EVENTS_PER_WEIGHT = 10  # if the rarest class, or the non-zero targets, are this many;
FEWEST_REWEIGHTED = 2**19  # and rows times weights, from which that is faster
NEAR_ENOUGH = 0.6  # a last step's mean square, over the root of the weights per row
MOST_PASSES = 12
AT_HAND = 1 / 8  # the share of a chunked X that one path may hold
TILE = 2**17  # numbers of a chunk that are standardised at a time
ALL_FROM = 0.7  # a working set of this share of the columns might as well be all of them

# One step
TOLERANCE = 0.1  # of conjugate gradients, relative to the residual
NEWTON_SLACK = 3.0  # tolerances by which a Newton step may miss the fall that it promised,
SETTLED = 0.5  # besides this share of the loss, times the squared tolerance
MAX_CG, MAX_NEWTON = 60, 12
SEARCH_NEWTON = 3  # a search can let a hard step lag behind the true flow
STIFF = 6.0  # times the squared tolerance: the stiffness from which a column is solved for
LEFT_OUT = 1.0  # the most that the other columns' stiffnesses may sum to,
LEFT_OUT_AFTER = 4.0  # and after the step has changed the gradient
FAR_CURVATURE = 0.25  # of the secant's, for Huber's linear part; its own 0 would allow any step
ATTEMPTS = 4  # at a working set, the last with all columns
NEGLIGIBLE = 0.02  # of the tolerance: a change in the scores that can wait

# The clock. Steps are shares of the time elapsed.
STEP_BY_START = {1e-10: 0.25, 1.0: 0.45, 1e4: 1.2}  # a small start adds features abruptly
STRIDE = 4.0  # the longest step that may find something; one that should not is its square
FINE_BELOW = 0.02  # steps lengthen when overfitting could add less than this share to the loss
FLAT = 0.01  # a step that removes less than this share is flat
SPARE = 1e-3  # a share of the loss that is not worth going on for
SOON = 1e4  # times the time elapsed; a weight that would enter later is not waited for
IDLE_STEPS = 5  # flat strides, with no weight about to enter, that end a path
LONGEST = 1e12  # of a path, over its first step
LINEAR_FROM = 1e6  # the start at which sinh θ is θ

# Following the flow closely, in units of `step`
ENTRY_STEP = 50.0  # in θ, of a weight that is about to stop being negligible
LONGEST_STEP = 25.0  # over the time elapsed
LOCAL_ERROR = 8.0  # times step² and the largest weight

# The search
STARTS = 1e-18, 1e-2, 1e6  # like subset selection, the elastic net and ridge
POSITIVE_STARTS = 1e-18, 1e-2, 1.0  # these weights start at their scale, so large would be a bias
CLEARLY = 0.95  # of the others' loss, for the smallest start to have its square tried
SWAY = 0.2  # of the untrained loss: the most that one fold can add to the pooled loss
IMPROVED = 0.997  # of the held-out loss
PATIENCE = 3  # steps that lower the training loss but not the held-out loss,
MUCH_WORSE = 1.15  # where one this far above the best counts twice
SPENT = 0.1  # training over held-out loss, once about 70% of the degrees of freedom are used
INTERPOLATING = 0.005  # the same, when nothing is left to fit
NEAR = 0.04  # a time whose held-out loss is this much above the best counts 1/e as much,
NEAR_NATS = 20.0  # or less if its held-out log-likelihood is this much below;
TEMPERATURE = 5.0  # and the same for a start
LEAST_SHARE = 0.05  # of the best start's; one with less is left out, so that zeros stay zeros
PRICE = 2.0  # the held-out log-likelihood that a feature of a short list must gain
LENGTH_GROWTH = 1.1  # between the lengths that are tried
LENGTH_TEMPERATURE = 4.0  # a length whose cost is this much above the least counts 1/e as much
MEASURED = 1024  # columns of the largest groups, whose covariances count in ranking them
