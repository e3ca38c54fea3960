"""Checks that k2, torch and Python fit each other, and finds the commands that mend them."""
