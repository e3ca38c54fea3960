"""Word error rate, recovery of names and calibration, with bootstrap intervals."""
