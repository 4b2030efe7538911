"""Compiled code. No other part imports numba."""
