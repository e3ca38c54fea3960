"""What the commands do, from files to files: recovery, search, ranking and focusing."""
