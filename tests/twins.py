"""Textbook recursions in hundreds of digits, and random models. The float64 twins are in ``pg.direct``."""

import mpmath as mp
import numpy as np
from hypothesis import strategies as st

import predgeom as pg

seeds = st.integers(0, 2**32 - 1)


def exact_arma(ar, ma, last, digits=260):
    """Autocovariances, PACF and error variances minus 1, by textbook recursions in many digits."""
    with mp.workdps(digits):
        phi, theta = [mp.mpf(float(a)) for a in ar], [mp.mpf(1)] + [mp.mpf(float(b)) for b in ma]
        p, q = len(phi), len(ma)
        psi = []
        for k in range(q + 1):
            psi.append(theta[k] + sum(phi[j] * psi[k - 1 - j] for j in range(min(k, p))))

        def forcing(k):
            return sum(theta[j] * psi[j - k] for j in range(k, q + 1))

        system = mp.eye(p + 1)
        for k in range(p + 1):
            for j in range(p):
                system[k, abs(k - 1 - j)] -= phi[j]
        gamma = list(mp.lu_solve(system, mp.matrix([forcing(k) for k in range(p + 1)])))
        for k in range(p + 1, last + 1):
            gamma.append(forcing(k) + sum(phi[j] * gamma[k - 1 - j] for j in range(p)))
        return np.array(gamma[: last + 1], dtype=float), *exact_levinson(gamma[: last + 1])


def exact_levinson(gamma):
    """The PACF, and the error variances minus 1, at mpmath's working precision."""
    weights, variances, pacf = [], [gamma[0]], []
    for n in range(1, len(gamma)):
        alpha = (gamma[n] - mp.fdot(weights, gamma[n - 1 : 0 : -1])) / variances[-1]
        weights = [w - alpha * r for w, r in zip(weights, weights[::-1], strict=True)] + [alpha]
        variances.append(variances[-1] * (1 - alpha**2))
        pacf.append(alpha)
    return np.array(pacf, dtype=float), np.array([v - 1 for v in variances], dtype=float)


def exact_farima(d, ar, ma, last):
    """The same for a FARIMA whose ARMA part has forgotten everything after 600 lags."""
    with mp.workdps(50):
        d, reach = mp.mpf(d), 600
        psi = []
        for k in range(reach):
            own = mp.mpf(([1, *ma] + [0] * reach)[k])
            psi.append(own + sum(mp.mpf(a) * psi[k - 1 - j] for j, a in enumerate(ar[:k])))
        short = [mp.fdot(psi[k:], psi[: reach - k]) for k in range(reach)]
        noise = [mp.gamma(1 - 2 * d) / mp.gamma(1 - d) ** 2]
        for k in range(last + reach):
            noise.append(noise[-1] * (k + d) / (k + 1 - d))
        both, noise = short[:0:-1] + short, noise[reach - 1 : 0 : -1] + noise
        gamma = [mp.fdot(both, noise[k : k + len(both)]) for k in range(last + 1)]
        return np.array(gamma, dtype=float), *exact_levinson(gamma)


def random_polynomial(rng, order, radius=0.9):
    """The coefficients after the leading 1 of a real polynomial with no zero within 1 / radius."""
    pairs = rng.integers(0, order // 2 + 1)
    upper = rng.uniform(0.1, radius, pairs) * np.exp(1j * rng.uniform(0, np.pi, pairs))
    poles = np.r_[upper, upper.conj(), rng.uniform(-radius, radius, order - 2 * pairs)]
    return np.atleast_1d(np.poly(poles)).real[1:]


def random_arma(seed, radius=0.9, most=3):
    rng = np.random.default_rng(seed)
    ar, ma = (random_polynomial(rng, rng.integers(low, most + 1), radius) for low in (0, 1))
    return pg.ARMA(-ar, ma)


def random_matrices(rng, order, q, radius):
    """Matrices M_j such that det(I - sum M_j z^j) has its nearest zero at 1 / radius."""
    matrices = rng.normal(size=(order, q, q))
    if not order:
        return matrices
    companion = np.vstack([np.hstack(matrices), np.eye((order - 1) * q, order * q)])
    shrink = radius / np.abs(np.linalg.eigvals(companion)).max()
    return matrices * shrink ** np.arange(1, order + 1)[:, None, None]


def random_varma(seed, d=0.0, ma_radius=0.7, q=None):
    rng = np.random.default_rng(seed)
    q = q or rng.integers(2, 4)
    ar = random_matrices(rng, rng.integers(0, 3), q, rng.uniform(0.3, 0.8))
    ma = -random_matrices(rng, rng.integers(1, 3), q, ma_radius)
    root = rng.normal(size=(q, q))
    cov = root @ root.T + 0.3 * np.eye(q)
    return pg.VARFIMA(d, ar, ma, cov=cov) if d else pg.VARMA(ar, ma, cov=cov)


def random_predictor(seed, q, radius=0.85):
    rng = np.random.default_rng(seed)
    dim = rng.integers(1, 5)
    return pg.Predictor(
        random_matrices(rng, 1, dim, radius)[0], rng.normal(size=(dim, q)), rng.normal(size=(q, dim))
    )


def random_hmm(seed, states, symbols=2):
    rows = np.random.default_rng(seed).dirichlet(np.ones(states * symbols), states)
    return pg.HMM(rows.reshape(states, symbols, states).transpose(1, 0, 2))


SYMBOLIC = {
    "golden mean": pg.examples.golden_mean(),
    "even": pg.examples.even(),
    "order 3": pg.examples.third_order_chain(),
    "parity": pg.examples.parity_check(),
    "sns": pg.examples.simple_nonunifilar_source(),
    "mess3": pg.examples.mess3(),
    "clock": pg.examples.probability_clock(),
    "power law": pg.Renewal.power_law(2.5),
    "light tail": pg.Renewal(lambda n: np.exp(-(n**1.3) / 4)),
    "thue morse": pg.examples.thue_morse(),
    "period doubling": pg.examples.period_doubling(),
    "fibonacci": pg.Substitution({"a": "ab", "b": "a"}),
}
