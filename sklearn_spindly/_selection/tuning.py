"""Every tuned number of the selector."""

N_DECOYS = 199  # shuffled copies of X, and half as many flipped; more for a very low rate
BATCH = 2**22  # numbers in the vectors and results of one product
FIRST_POOL = 32  # candidates; they double while over a third of them stand out from chance
ROWS_PER_DIMENSION = 3  # of all candidates together
ROWS_PER_COMPONENT = 8  # a wider group is judged by its leading principal components
PRIOR_VARIANCE = 4.0  # of a weight in standard units; it keeps separable classes finite
STALE = 0.03  # the share of the residuals explained, after which they are computed anew
DROPPED_PER_FIT = 0.2  # the share of the candidates
OUT_OF_REACH = 4.0  # evidence this far above that of any decoy needs no new decoys,
HEAVIER = 1.25  # unless the residuals' kurtosis has grown by this factor
CAUTION = 1.3  # on the decoys' count, as the real features are chosen together and they are not
NOISIER = 2.0  # the most that the rows of a flipped decoy count as noisier than a feature's
HIGHEST_RATE = 0.25  # to which the table goes on
CLOSE = 0.5  # the least correlation of a substitute with the feature, given the other features
NEIGHBOUR = 0.2  # the least at which one may be taken for the other
CLUSTER_FROM = 0.05  # the probability of that, from which a row stands for a cluster
AS_GOOD = 5.0  # the most evidence that a substitute may lose in the feature's place,
WIDER = 0.3  # and for a cluster this share of it besides
