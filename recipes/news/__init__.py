"""Experiments on news text. run.sh runs them."""
