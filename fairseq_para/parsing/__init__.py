"""fit, predict, sweep and report."""
