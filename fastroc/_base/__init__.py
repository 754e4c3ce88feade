"""Helpers that know nothing of classifiers. Every other package may use them."""
