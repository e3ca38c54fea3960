"""What is known before a recording is heard: names with their priors, and ordinary words."""
