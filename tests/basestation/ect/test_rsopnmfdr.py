import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

from basestation.ect import scenes
from basestation.ect.api import image_error
from basestation.ect.basis import rsopnmf
from basestation.ect.forward import sensitivity_matrix
from basestation.ect.rsopnmfdr import Rsopnmfdr, Solution, Weights, random_walk
from basestation.ect.sensor import PRESETS
from basestation.ect.simulation import draw, snapshots, to_grid
from basestation.ect.solver import Solver
from benchmarks.ect_paper import rod_frames
from node.errors import SparsefieldError

FRAMES, PAIRS, PIXELS, RANK = 3, 8, 12, 4


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    sensitivity, basis = random.random((PAIRS, PIXELS)) / 3, random.random((PIXELS, RANK)) / 2
    true = random.random((FRAMES, RANK))
    readings = true @ (sensitivity @ basis).T + random.normal(0, 0.05, (FRAMES, PAIRS))
    readings[1, 2] += 2
    start = true + random.normal(0, 0.4, true.shape)
    return sensitivity, basis, readings, start, random_walk(start)


def test_more_iterations_lower_the_objective_with_every_term_at_work(problem):
    sensitivity, basis, readings, start, expected = problem
    values = []
    for iterations in (0, 10, 100, 1000):
        solver = Rsopnmfdr(sensitivity, basis, Weights(0.1, 0.02, 0.8, 0.2, 0.9, 3, iterations))
        solution = solver.solve(readings, start, expected)
        values.append(solver.objective(readings, expected, solution))
    assert values == sorted(values, reverse=True) and values[-1] < values[0] / 2
    assert solution.model_error.any()
    assert 0 < np.count_nonzero(solution.sensitivity_error) < PAIRS * PIXELS / 2


@pytest.mark.parametrize("model_error", [0.6, 10])
def test_with_e_fixed_it_reaches_the_answer_of_a_general_convex_solver(problem, model_error):
    sensitivity, basis, readings, start, expected = problem
    w = Weights(0.3, 0.05, model_error, 0.4, sensitivity_error=0, iterations=20_000)
    solver = Rsopnmfdr(sensitivity, basis, w)
    ours = solver.solve(readings, start, expected)

    # A quadratic programme in the positive and negative parts of A, U and the misfit.
    size, count = FRAMES * RANK, FRAMES * PAIRS
    prices = np.tile(np.repeat([w.sparsity, w.model_error, 1], [size, count, count]), 2)
    system = np.hstack(
        [np.kron(np.eye(FRAMES), sensitivity @ basis), np.eye(count), -np.eye(count)]
    )

    def coefficients(parts):
        return np.subtract(*np.split(parts, 2))[:size].reshape(FRAMES, RANK)

    def cost(parts):
        pictures = coefficients(parts) @ basis.T
        evolution = w.evolution * np.square(pictures - expected @ basis.T).sum()
        temporal = w.temporal * np.square(np.diff(pictures, axis=0)).sum()
        return prices @ parts + (evolution + temporal) / 2

    theirs = minimize(
        cost,
        np.zeros(len(prices)),
        method="SLSQP",
        bounds=[(0, None)] * len(prices),
        constraints=LinearConstraint(np.hstack([system, -system]), *[readings.ravel()] * 2),
        options={"maxiter": 500, "ftol": 1e-10},
    )
    assert solver.objective(readings, expected, ours) == pytest.approx(theirs.fun, rel=1e-3)
    assert ours.coefficients == pytest.approx(coefficients(theirs.x), abs=0.01)


def test_the_objective_counts_e(problem):
    sensitivity, basis, readings, start, expected = problem
    solver, nothing = Rsopnmfdr(sensitivity, basis), np.zeros_like(readings)
    errors = np.full((PAIRS, PIXELS), 0.01)
    moved = Rsopnmfdr(sensitivity + errors, basis)
    with_e = solver.objective(readings, expected, Solution(start, nothing, errors))
    without = moved.objective(readings, expected, Solution(start, nothing, 0 * errors))
    assert with_e == pytest.approx(without + errors.sum())


def test_the_basis_is_sparse_non_negative_orthogonal_and_improves_on_its_start():
    fills = snapshots(PRESETS["circle8"], 200)
    first, basis, last = (rsopnmf(fills, rank=30, iterations=count) for count in (0, 30, 200))
    assert basis.shape == (812, 30) and basis.min() == 0 and np.mean(basis > 0) < 0.15
    assert basis.T @ basis == pytest.approx(np.eye(30), abs=0.05)
    before, after, at_last = (np.linalg.norm(fills - fills @ b @ b.T) for b in (first, basis, last))
    assert at_last < after < before < 0.35 * np.linalg.norm(fills)


def test_empty_snapshots_are_refused():
    with pytest.raises(SparsefieldError, match="every snapshot is empty"):
        rsopnmf(np.zeros((5, 64)))


@pytest.mark.parametrize(("overlapping", "limit"), [(False, 0.71), (True, 5)])
def test_under_the_papers_conditions_the_error_is_small(overlapping, limit):
    sensor = PRESETS["square12"]
    random_rods = np.array([draw(sensor, scenes.rods, seed) for seed in range(4)])
    fills = to_grid(random_rods if overlapping else rod_frames(), 32).reshape(4, -1)
    solver = Solver(sensor, "rsopnmfdr", basis=rsopnmf(fills, rank=12))
    pictures = solver.solve(fills @ sensitivity_matrix(sensor).T).permittivity
    assert image_error(sensor.to_pictures(fills), pictures).max() < limit
