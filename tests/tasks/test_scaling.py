import numba
import numpy as np
import pytest

from kspfly.tasks.scaling import closeness, squash


def test_the_scales_are_the_same_for_arrays_and_in_compiled_code():
    values = np.array([-5e3, -7.0, -1e-3, 0.0, 0.2, 90.0, 2e3])
    squashed = 0.5 * np.arcsinh(values.clip(-1200, 1200) / 4)
    close = np.maximum(1 - np.arcsinh(np.abs(values) / 3) / np.arcsinh(100), 0)
    both = numba.njit(lambda value: (squash(value, 4.0, 1200.0), closeness(value, 3.0, 300.0)))
    for result in (both.py_func(values), np.transpose([both(value) for value in values])):
        assert np.array(result) == pytest.approx(np.array([squashed, close]))
