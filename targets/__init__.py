"""The built-in optimisers."""
