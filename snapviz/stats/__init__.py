"""Numerics on plain arrays, which know nothing of names or graphs."""
