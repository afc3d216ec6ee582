"""Readers for the files that users bring: scenarios, instance lists and features."""
