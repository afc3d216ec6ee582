"""Learning a preference from a person's answers: among incumbents, or in a whole space."""
