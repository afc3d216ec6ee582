"""Time and memory of every feature, through Python and the command line, on small and large inputs."""
