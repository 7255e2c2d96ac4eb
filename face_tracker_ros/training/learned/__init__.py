"""Trains the learned patches and the proposal network."""
