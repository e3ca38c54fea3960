"""The first pass: lang dirs, audio, acoustic models and decoding with k2."""
