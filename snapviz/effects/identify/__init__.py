"""What a graph says about a question. No data is read here."""
