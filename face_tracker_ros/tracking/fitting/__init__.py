"""Fits a face model to an image: in 3D with learned or grey patches, or in 2D with templates."""
