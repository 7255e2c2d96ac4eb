"""A writer for each output format. `formats` chooses among them."""
