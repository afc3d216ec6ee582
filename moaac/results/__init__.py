"""What a search found, read from its stored trials. Start at `result.py`."""
