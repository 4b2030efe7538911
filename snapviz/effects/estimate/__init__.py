"""From an estimand and a table to numbers."""
