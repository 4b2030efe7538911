"""Methods compared with each other, on a table or on the simulations of the papers."""
