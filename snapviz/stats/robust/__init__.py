"""The default effect estimator: arrays in, arrays out."""
