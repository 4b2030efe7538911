"""What the data say against an answer."""
