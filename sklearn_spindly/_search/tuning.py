"""Every tuned number of the search. Sizes are in standard units."""

# The clock. Steps are shares of the time elapsed.
STEP_BY_START = {1e-10: 0.25, 1.0: 0.45, 1e4: 1.2}  # a small start adds features abruptly
STRIDE = 4.0  # the longest step that may find something; one that should not is its square
FINE_BELOW = 0.02  # steps lengthen when overfitting could add less than this share to the loss
FLAT = 0.01  # a step that removes less than this share is flat
ROUNDING = 1e-9  # and one that removes less than this has done nothing
SPARE = 1e-3  # a share of the loss that is not worth going on for
SOON = 1e4  # times the time elapsed; a weight that would enter later is not waited for
IDLE_STEPS = 5  # flat strides, with no weight about to enter, that end a path
LONGEST = 1e12  # of a path, over its first step
MOST_LEAPS = 15  # towards the unpenalised fit, at the end of the largest start,
TALL = 10  # if there are this many rows a weight

# The search
STARTS = 1e-18, 1e-2, 1e6  # like subset selection, the elastic net and ridge
TOLERANCE = 0.1  # of a step's conjugate gradients, relative to the residual
SEARCH_NEWTON = 3  # a search can let a hard step lag behind the true flow
CLEARLY = 0.95  # of the others' loss, for the smallest start to have its square tried
SWAY = 0.2  # of the best loss so far: the most that one fold can add to the pooled loss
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
