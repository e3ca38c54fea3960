"""What a second recognition pass needs: hotwords, lexicon entries and a language model."""
