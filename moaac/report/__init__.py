"""The report: one page that works offline, and its figures and tables as files."""
