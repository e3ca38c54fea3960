"""The model directory: its parts, and training and updating them."""
