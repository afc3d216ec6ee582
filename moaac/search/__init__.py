"""Configurators behind one ask/tell interface, and their parts."""
