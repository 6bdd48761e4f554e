"""The Results screen for the whole network, and the background survey that it is drawn from."""
