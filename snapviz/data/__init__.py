"""Tables: `read` turns bytes into cells, and `prepare` turns cells into a Table. Also demos and models."""
