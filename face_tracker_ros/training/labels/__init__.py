"""The photographs, and where their labels come from."""
