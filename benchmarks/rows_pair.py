"""hardest_pair, with its certificate, beside CVXPY's bare solve."""

from functools import partial

import cvxpy as cp
import numpy as np

import tellapart as ta
from benchmarks.harness import Job, Row
from benchmarks.peers import distance, near, solved, with_each_solver


def centers(rng, size, concentration=5.0):
    return rng.dirichlet(np.full(size, concentration), 2)


def box(center, rival, width=0.1):
    lower, upper = center * (1 - width), center * (1 + width)
    return lambda: ta.Box(lower=lower, upper=upper), lambda x: [x >= lower, x <= upper]


def variation(center, rival):
    radius = np.abs(center - rival).sum() / 10
    return lambda: ta.TVBall(center, radius), lambda x: [cp.norm1(x - center) <= 2 * radius]


def contaminated(center, rival):
    fraction = np.abs(center - rival).sum() / 10
    return lambda: ta.Contaminated(center, fraction), lambda x: [x >= (1 - fraction) * center]


def chi_square(center, rival, share):
    return share**2 * ((center - rival) ** 2 / (center + rival)).sum()


def kl(center, rival, share=0.25):
    radius = chi_square(center, rival, share)
    return lambda: ta.KLBall(center, radius), lambda x: [cp.sum(cp.rel_entr(x, center)) <= radius]


def reverse_kl(center, rival):
    radius = chi_square(center, rival, 0.25)
    return lambda: ta.ReverseKLBall(center, radius), lambda x: [
        center @ np.log(center) - center @ cp.log(x) <= radius
    ]


def hellinger(center, rival, share=0.25):
    squared = chi_square(center, rival, share) / 4
    return lambda: ta.HellingerBall(center, squared**0.5), lambda x: [
        np.sqrt(center) @ cp.sqrt(x) >= 1 - squared
    ]


def polytope(rows):
    def make(center, rival):
        rng = np.random.default_rng(int(center[0] * 1e15))
        toward = (rival - center) / (rival + center)
        matrix = toward + 0.5 * toward.std() * rng.normal(size=(rows, len(center)))
        limits = matrix @ center + 0.2 * toward @ (rival - center)
        matrix[0], limits[0] = toward, toward @ (0.75 * center + 0.25 * rival)
        return lambda: ta.Polytope(matrix, limits), lambda x: [matrix @ x <= limits]

    return make


def hull(center, rival):
    points = np.random.default_rng(int(center[0] * 1e15)).dirichlet(center * len(center) * 30, 20)

    def constrain(x):
        shares = cp.Variable(len(points), nonneg=True)
        return [x == shares @ points, cp.sum(shares) == 1]

    return lambda: ta.Hull(points), constrain


def both(one, other):
    def make(center, rival):
        (first, on_first), (second, on_second) = one(center, rival), other(center, rival)
        return lambda: first() & second(), lambda x: on_first(x) + on_second(x)

    return make


def box_and(ball, width=0.15):
    return both(partial(box, width=width), ball)


def sphere(center, rival):
    radius = np.linalg.norm(center - rival) / 4
    return lambda: ta.Ellipsoid(center, radius), lambda x: [cp.norm(x - center) <= radius]


def discrete(first, second=None, draw=centers):
    def make(rng, size, folder):
        p, q = draw(rng, size)
        (a, on_a), (b, on_b), scheme = first(p, q), (second or first)(q, p), ta.Discrete(size)
        peers = with_each_solver(distance, scheme, on_a, on_b) if size <= 100_000 else {}
        return Job(lambda: ta.hardest_pair(scheme, a(), b()).distance_lower, peers, near)

    return make


def nine_decades(rng, size):
    p = 10 ** rng.uniform(-9, 0, size)
    q = p * np.exp(rng.normal(0, 0.7, size))
    return p / p.sum(), q / q.sum()


def nearly_touching_box(center, rival):
    lower = np.minimum(center, 0.505 * center + 0.495 * rival) * 0.999
    upper = np.maximum(center, 0.505 * center + 0.495 * rival) * 1.001
    return lambda: ta.Box(lower=lower, upper=upper), lambda x: [x >= lower, x <= upper]


def images(blur):
    """Two boxes of unknowns, a third of the channels in all, seen through one matrix each."""

    def make(rng, size, folder):
        unknowns = size * 3 // 20
        matrices = rng.normal(size=(2, size, unknowns)) / np.sqrt(size)
        if blur:
            gaps = np.linspace(0, 1, size)[:, None] - np.linspace(0, 1, unknowns)
            matrices = [np.exp(-((gaps / width) ** 2)) / np.sqrt(size) for width in (blur, 1.3 * blur)]
        middles = rng.normal(size=(2, unknowns))
        scheme = ta.Gaussian(size, covariance=1)

        def ours():
            sets = (
                ta.Image(m, ta.Box(lower=c - 0.5, upper=c + 0.5))
                for m, c in zip(matrices, middles, strict=True)
            )
            return ta.hardest_pair(scheme, *sets).distance_lower

        def theirs(name):
            u, v = cp.Variable(unknowns), cp.Variable(unknowns)
            limits = [
                u >= middles[0] - 0.5,
                u <= middles[0] + 0.5,
                v >= middles[1] - 0.5,
                v <= middles[1] + 0.5,
            ]
            return solved(cp.Minimize(cp.sum_squares(matrices[0] @ u - matrices[1] @ v) / 8), limits, name)

        return Job(ours, with_each_solver(theirs), near)

    return make


def correlated_boxes(rng, size, folder):
    basis = np.linalg.qr(rng.normal(size=(size, size)))[0]
    covariance = basis * np.logspace(-6, 0, size) @ basis.T
    sides = [(m - 0.3, m + 0.3) for m in rng.normal(size=(2, size))]

    def ours():
        boxes = (ta.Box(lower=lower, upper=upper) for lower, upper in sides)
        return ta.hardest_pair(ta.Gaussian(size, covariance=covariance), *boxes).distance_lower

    constraints = [lambda x, a=lower, b=upper: [x >= a, x <= b] for lower, upper in sides]
    return Job(ours, with_each_solver(distance, ta.Gaussian(size, covariance=covariance), *constraints), near)


def background_and_source(rng, size, folder):
    background, source = rng.gamma(2, 1, size), rng.gamma(0.3, 1, size)
    scheme = ta.Poisson(size)

    def ours():
        quiet = ta.Scaled(ta.Point(background), 0.8, 1.2)
        return ta.hardest_pair(scheme, quiet, quiet + ta.Scaled(ta.Point(source), 1, 10)).distance_lower

    def quiet(x, extra=0):
        factor = cp.Variable()
        return [x == factor * background + extra, factor >= 0.8, factor <= 1.2]

    def loud(x):
        strength = cp.Variable()
        return [*quiet(x, strength * source), strength >= 1, strength <= 10]

    return Job(ours, with_each_solver(distance, scheme, quiet, loud), near)


def capped_rates(rng, size, folder):
    """Two polytopes of Poisson rates, each with a cap on its total."""
    scheme, (p, q) = ta.Poisson(size), centers(rng, size) * size
    toward = (q - p) / (q + p)
    systems = [
        (
            np.array([sign * toward, np.ones(size)]),
            np.array([sign * toward @ (0.75 * a + 0.25 * b), 2 * size]),
        )
        for sign, a, b in ((1, p, q), (-1, q, p))
    ]
    constraints = [lambda x, rows=rows, limits=limits: [rows @ x <= limits] for rows, limits in systems]
    return Job(
        lambda: ta.hardest_pair(scheme, *(ta.Polytope(*system) for system in systems)).distance_lower,
        with_each_solver(distance, scheme, *constraints),
        near,
    )


SIMPLE = {"boxes": box, "total variation": variation, "contamination": contaminated}
BALLS = {"KL balls": kl, "reverse KL balls": reverse_kl, "Hellinger balls": hellinger}
ROWS = [
    *(Row(f"pair: {name}", discrete(kind), 10, bar=10) for name, kind in SIMPLE.items()),
    *(Row(f"pair: {name}", discrete(kind), 1000) for name, kind in SIMPLE.items()),
    *(Row(f"pair: {name}", discrete(kind), 10_000, bar=100, grows=True) for name, kind in SIMPLE.items()),
    Row("pair: boxes", discrete(box), 1_000_000, grows=True),
    *(Row(f"pair: {name}", discrete(kind), 10) for name, kind in BALLS.items()),
    *(Row(f"pair: {name}", discrete(kind), 1000) for name, kind in BALLS.items()),
    *(Row(f"pair: {name}", discrete(kind), 10_000, bar=30, grows=True) for name, kind in BALLS.items()),
    Row("pair: polytopes, 3 rows", discrete(polytope(3)), 10),
    Row("pair: polytopes, 3 rows", discrete(polytope(3)), 30),
    Row("pair: polytopes, 3 rows", discrete(polytope(3)), 100),
    Row("pair: polytopes, 3 rows", discrete(polytope(3)), 10_000, grows=True),
    Row("pair: dense polytopes, 100 rows", discrete(polytope(100)), 1000),
    Row("pair: polytopes of Poisson rates", capped_rates, 1000),
    Row("pair: hulls of 20 points", discrete(hull), 1000, grows=True),
    Row("pair: Gaussian images of boxes, 600 unknowns", images(0), 2000, bar=30, grows=True),
    Row("pair: ill-conditioned images, 180 unknowns", images(0.05), 600),
    Row("pair: boxes, covariance of condition 1e6", correlated_boxes, 200),
    Row("pair: background, and plus a source", background_and_source, 1024),
    Row("pair: boxes that nearly touch", discrete(nearly_touching_box), 1000),
    Row("pair: balls that nearly touch", discrete(lambda p, q: hellinger(p, q, 0.49)), 1000),
    Row("pair: boxes, probabilities from 1e-9", discrete(box, draw=nine_decades), 1000),
    Row("pair: total variation against a KL ball", discrete(variation, kl), 1000),
    Row("pair: intersections of a box and total variation", discrete(box_and(variation)), 1000),
    Row("pair: intersections of a box and a KL ball", discrete(box_and(kl)), 1000),
    Row("pair: intersections of a wider box and a KL ball", discrete(box_and(kl, 0.22)), 1000),
    Row("pair: intersections of a polytope and a KL ball", discrete(both(polytope(3), kl)), 1000),
    Row("pair: a box against a hull", discrete(box, hull), 1000),
    Row("pair: total variation against a polytope", discrete(variation, polytope(3)), 1000),
    Row("pair: a KL ball against a polytope", discrete(kl, polytope(3)), 1000),
    Row("pair: ellipsoids of probabilities", discrete(sphere), 1000),
]
