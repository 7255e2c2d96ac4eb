"""Who is who: each person's track, and which fit belongs to it."""
