"""The paper's rankers: the D-CBOW networks, and its baselines AverageVec, Doc2Vec and LDA."""
