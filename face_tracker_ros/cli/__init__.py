"""The `face-tracker` command."""
