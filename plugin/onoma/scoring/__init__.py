"""Word error rate, recovery of names, calibration, and how sure those figures are."""
