"""Random sets of every kind, each with the same set written independently in CVXPY."""

import operator
import warnings
from dataclasses import dataclass
from functools import reduce

import cvxpy as cp
import numpy as np

import tellapart as ta

EVERYWHERE = [
    *("point", "box", "ellipsoid", "polytope", "halfspace", "constraints", "hull", "image"),
    *("convex", "sum", "both"),
]
BALLS = ["tv", "contaminated", "kl", "reverse-kl", "hellinger"]
KINDS = {
    "discrete": EVERYWHERE + BALLS,
    "poisson": [*EVERYWHERE, "scaled"],
    "gaussian": [*EVERYWHERE, "scaled"],
}
CASES = [(scheme, kind) for scheme, kinds in KINDS.items() for kind in kinds]


@dataclass
class Twin:
    """A set, and a function that gives its CVXPY constraints on x."""

    set: object
    constrain: object


def random_scheme(rng, kind, size):
    if kind != "gaussian":
        return {"discrete": ta.Discrete, "poisson": ta.Poisson}[kind](size)
    root = rng.normal(size=(size, size)) / np.sqrt(size)
    covariance = root @ root.T + np.eye(size) / 2 if rng.random() < 0.5 else rng.uniform(0.5, 2, size)
    return ta.Gaussian(size, covariance=covariance)


def random_center(rng, scheme):
    center = rng.dirichlet(np.full(scheme.size, 3.0))
    return center if scheme.kind == "discrete" else center * scheme.size


def random_set(rng, scheme, kind, center, rival, width=0.25):
    """A set about `center` that reaches roughly `width` of the way to `rival`."""
    size, discrete = scheme.size, scheme.kind == "discrete"
    gap = np.linalg.norm(center - rival)
    reach = width * gap / np.sqrt(size)
    divergence = width**2 * ((center - rival) ** 2 / (center + rival)).sum()

    def near(count):
        points = center * np.exp(rng.uniform(-1, 1, (count, size)) * reach / center.mean())
        return points / points.sum(axis=1, keepdims=True) if discrete else points

    if " & " in kind:
        parts = [random_set(rng, scheme, part, center, rival, width) for part in kind.split(" & ")]
        return Twin(
            reduce(operator.and_, (part.set for part in parts)),
            lambda x: [each for part in parts for each in part.constrain(x)],
        )
    if kind == "sphere":
        return Twin(ta.Ellipsoid(center, width * gap), lambda x: [cp.norm(x - center) <= width * gap])
    if kind == "point":
        return Twin(ta.Point(center), lambda x: [x == center])
    if kind == "box":
        lower, upper = center - reach * rng.random(size), center + reach * rng.random(size)
        return Twin(ta.Box(lower=lower, upper=upper), lambda x: [x >= lower, x <= upper])
    if kind == "ellipsoid":
        root = np.eye(size) + 0.3 * rng.normal(size=(size, size)) / np.sqrt(size)
        ellipsoid = ta.Ellipsoid(center, width * gap, matrix=root @ root.T)
        return Twin(ellipsoid, lambda x: [cp.norm(np.linalg.inv(root) @ (x - center)) <= width * gap])
    if kind in ("polytope", "halfspace", "constraints"):
        toward = (rival - center) / gap
        rows = np.vstack([toward, rng.normal(size=(0 if kind == "halfspace" else 3, size)) / np.sqrt(size)])
        limits = rows @ center + width * gap
        if scheme.kind == "poisson":  # unbounded rates would make any fixed gap vanish
            rows, limits = np.vstack([rows, np.ones(size)]), np.r_[limits, 2 * center.sum()]
        typed = [
            " + ".join(f"{a!r}*x[{at}]" for at, a in enumerate(row)) + f" <= {b!r}"
            for row, b in zip(rows.tolist(), limits.tolist(), strict=True)
        ]
        polytope = ta.Constraints(*typed) if kind == "constraints" else ta.Polytope(rows, limits)
        return Twin(polytope, lambda x: [rows @ x <= limits])
    if kind == "hull":
        points = near(4)
        return Twin(ta.Hull(points), lambda x: _mixture(x, points.T, 0, 1, True))
    if kind == "image":
        matrix = near(3).T
        box = (
            ta.Box(lower=[0.1] * 3, upper=[0.6] * 3)
            if discrete
            else ta.Box(lower=[0.32] * 3, upper=[0.35] * 3)
        )
        image = ta.Image(matrix, box, space=ta.Discrete(3) if discrete else None)
        return Twin(image, lambda x: _mixture(x, matrix, box.lower[0], box.upper[0], discrete))
    if kind == "convex":

        def constrain(x):
            return [cp.norm(x - center, 1) + cp.norm(x - center) <= 2 * width * gap]

        return Twin(ta.Convex(constrain), constrain)
    if kind == "sum":
        points = near(2)
        parts = [ta.Scaled(ta.Point(point), 0.48, 0.52) for point in points]
        return Twin(parts[0] + parts[1], lambda x: _mixture(x, points.T, 0.48, 0.52, False))
    if kind == "scaled":
        box = random_set(rng, scheme, "box", center, rival, width / 2)
        lower = np.maximum(box.set.lower, scheme.least)

        def scaled(x):
            factor = cp.Variable()
            return [factor >= 0.97, factor <= 1.03, x >= factor * lower, x <= factor * box.set.upper]

        return Twin(ta.Scaled(box.set, 0.97, 1.03), scaled)
    if kind == "both":
        ball = rng.choice(["ellipsoid", *BALLS] if discrete else ["ellipsoid"])
        return random_set(rng, scheme, f"box & {ball}", center, rival, width * 1.3)
    share = width * np.abs(center - rival).sum() / 3
    root = np.sqrt(center)
    return {
        "tv": Twin(ta.TVBall(center, share), lambda x: [cp.norm(x - center, 1) <= 2 * share]),
        "contaminated": Twin(ta.Contaminated(center, share), lambda x: [x >= (1 - share) * center]),
        "kl": Twin(ta.KLBall(center, divergence), lambda x: [cp.sum(cp.rel_entr(x, center)) <= divergence]),
        "reverse-kl": Twin(
            ta.ReverseKLBall(center, divergence), lambda x: [cp.sum(cp.rel_entr(center, x)) <= divergence]
        ),
        "hellinger": Twin(
            ta.HellingerBall(center, np.sqrt(divergence / 4)),
            lambda x: [root @ cp.sqrt(x) >= 1 - divergence / 4],
        ),
    }[kind]


def _mixture(x, matrix, low, high, sums_to_one):
    shares = cp.Variable(matrix.shape[1])
    return [x == matrix @ shares, shares >= low, shares <= high] + [cp.sum(shares) == 1] * sums_to_one


def random_problem(rng, scheme_kind, first_kind, second_kind=None, size=4, width=0.25):
    scheme = random_scheme(rng, scheme_kind, size)
    p, q = random_center(rng, scheme), random_center(rng, scheme)
    second_kind = second_kind or str(rng.choice(KINDS[scheme_kind]))
    return (
        scheme,
        random_set(rng, scheme, first_kind, p, q, width),
        random_set(rng, scheme, second_kind, q, p, width),
    )


def variable_in(scheme, twin):
    x = cp.Variable(scheme.size)
    own_range = [x >= 0] * (scheme.kind != "gaussian") + [cp.sum(x) == 1] * (scheme.kind == "discrete")
    return x, twin.constrain(x) + own_range


def solved(objective, constraints):
    problem = cp.Problem(objective, constraints)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)


def cvxpy_distance(scheme, first, second):
    (p, on_p), (q, on_q) = variable_in(scheme, first), variable_in(scheme, second)
    if scheme.kind == "gaussian":
        covariance = scheme.covariance if scheme.covariance.ndim == 2 else np.diag(scheme.covariance)
        whiten = np.linalg.inv(np.linalg.cholesky(covariance))
        return solved(cp.Minimize(cp.sum_squares(whiten @ (p - q)) / 8), on_p + on_q)
    means = cp.Variable(scheme.size)
    cone = cp.SOC(p + q, cp.vstack([2 * means, p - q]))
    value = solved(cp.Minimize(cp.sum(p + q) / 2 - cp.sum(means)), [*on_p, *on_q, cone])
    return -np.log1p(-value) if scheme.kind == "discrete" else value


def members(rng, scheme, twin, toward, count=4):
    """Extreme members, most of them on the side that faces `toward`, and a mixture of them."""
    x, constraints = variable_in(scheme, twin)
    direction = cp.Parameter(scheme.size)
    problem = cp.Problem(cp.Maximize(direction @ x), [*constraints, cp.abs(x) <= 30])
    found = []
    for noise in np.linspace(0, 2, count):
        direction.value = toward / np.abs(toward).max() + noise * rng.normal(size=scheme.size) / 2
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            problem.solve(solver=cp.CLARABEL)
        found.append(np.maximum(x.value, scheme.least))
    found.append(rng.dirichlet(np.ones(count)) @ found)
    return [member / member.sum() if scheme.kind == "discrete" else member for member in found]
