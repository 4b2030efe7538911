"""What Python, the command line and the app all call."""
