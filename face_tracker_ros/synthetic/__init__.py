"""Synthetic people at known poses."""
