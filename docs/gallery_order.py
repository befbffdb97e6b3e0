"""The order of the gallery's examples. Any that is not listed comes last, by name."""

LESSONS = [
    "spindly_network",
    "linear_versus_logarithmic",
    "rows_against_features",
    "any_neural_network",
    "own_estimator",
    "label_noise",
    "sawtooth",
    "limits_of_the_bound",
    "singular_values",
    "parity",
    "leaving_the_span",
    "two_layer_ranks",
    "counterexamples",
    "open_problems_spindly",
    "open_problems_networks",
]


def place(file: str) -> tuple[int, str]:
    name = file.removeprefix("plot_").removesuffix(".py")
    return [*LESSONS, name].index(name), name
