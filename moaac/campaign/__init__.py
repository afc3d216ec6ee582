"""Many searches, cross-validated, and the held-out check of a single one."""
