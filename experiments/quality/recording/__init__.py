"""Scripts that record the responses of slow targets."""
