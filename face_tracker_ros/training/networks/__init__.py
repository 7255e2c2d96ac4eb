"""The networks in the form that trains, their losses, and the way to and from a model folder."""
