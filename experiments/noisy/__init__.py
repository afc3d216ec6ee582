"""The two experiments of Morales-Hernández, Van Nieuwenhuyse and Nápoles, and timings. See docs/noisy.md."""
