"""What the networks are shown: photographs and renders, cut to crops and spoiled as cameras spoil them."""
