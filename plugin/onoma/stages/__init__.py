"""An experiment as numbered stages: its configuration, its steps, and which of them to run."""
