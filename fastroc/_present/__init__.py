"""Figures and findings in words, for the command, the report and the plots alike."""
