"""The implicit equation θ = start - h ∇L(w(θ)) on the working set.

Its solution minimises a convex function of w: the loss plus a Bregman distance over h.

These functions only call methods. On small problems they are compiled whole, with those methods.
Otherwise Python runs them, so that the parts may be anything, and Ctrl-C is seen between products.
"""

from .._jit.compiler import subroutine
from .loss import Loss
from .matrices import Columns
from .mirrors import Mirror
from .tuning import MAX_CG
from .workspace import Workspace


@subroutine
def move(matrix: Columns, loss: Loss, mirror: Mirror, work: Workspace, m: int, h: float) -> None:
    """Bring the weights, the scores and the loss into line with the packed θ."""
    mirror.evaluate_at(work, m, h)
    work.take_weights(m)
    matrix.multiply(work.chosen[:m], work.packed.product, work.scores)
    loss.evaluate_rows(work.scores, work.slopes, work.totals)


def solve(
    matrix: Columns,
    loss: Loss,
    mirror: Mirror,
    work: Workspace,
    m: int,
    h: float,
    tolerance: float,
    effort: int,
) -> None:
    """Newton's method, with directions from conjugate gradients. The gradient comes packed."""
    packed, chosen, rose = work.packed, work.chosen[:m], False
    mirror.evaluate_at(work, m, h)
    for _ in range(effort):
        if not work.linearise(m, h, tolerance):
            return
        for _ in range(MAX_CG + 4 * work.n_free):
            work.clear_change()
            matrix.multiply(chosen, packed.direction, work.change)
            loss.hessian_product(work.change)
            matrix.correlate(chosen, work.change, packed.product)
            mirror.couple(work, m, packed.direction, packed.product)
            if not work.conjugate(m):
                break
        if rose:
            work.soften(m)
        mirror.couple(work, m, packed.step, packed.residual)
        work.draw_line(m, h)
        while True:
            work.walk(m)
            mirror.settle(work, m, h)
            move(matrix, loss, mirror, work, m, h)
            if not work.backtrack(tolerance):
                break
            rose = True
        if work.kept_promise(tolerance):
            return
        matrix.correlate(chosen, work.slopes, packed.residual)
