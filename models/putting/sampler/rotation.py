"""Products with a green's basis U, in single precision and four rows at a time.

They are as fast as BLAS's at these sizes, and spare its import, its threads and its compiling.
"""

import numpy as np

from ...sampling.kernels.compiling import kernel


@kernel
def into_basis(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """U' `values`."""
    size, single = len(values), _single(values)
    product = np.zeros(size, np.float32)
    for k in range(0, size, 4):
        first, second, third, fourth = _rows(k, size)
        a, b, c, d = single[k], single[k + 1], single[k + 2], single[k + 3]
        for i in range(size):
            product[i] += (
                a * basis[first, i]
                + b * basis[second, i]
                + c * basis[third, i]
                + d * basis[fourth, i]
            )
    return _double(product, size)


@kernel
def out_of_basis(basis: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """U `coefficients`."""
    size, single = len(coefficients), _single(coefficients)
    product = np.zeros(size + 3, np.float32)
    for k in range(0, size, 4):
        first, second, third, fourth = _rows(k, size)
        a = b = c = d = np.float32(0)
        for i in range(size):
            a += basis[first, i] * single[i]
            b += basis[second, i] * single[i]
            c += basis[third, i] * single[i]
            d += basis[fourth, i] * single[i]
        product[k], product[k + 1], product[k + 2], product[k + 3] = a, b, c, d
    return _double(product, size)


@kernel
def _rows(first: int, size: int) -> tuple[int, int, int, int]:
    """Past the end the last row stands in, and counts for nothing."""
    return first, min(first + 1, size - 1), min(first + 2, size - 1), min(first + 3, size - 1)


@kernel
def _single(values: np.ndarray) -> np.ndarray:
    padded = np.zeros(len(values) + 3, np.float32)
    for i in range(len(values)):
        padded[i] = values[i]
    return padded


@kernel
def _double(single: np.ndarray, size: int) -> np.ndarray:
    values = np.empty(size)
    for i in range(size):
        values[i] = single[i]
    return values
