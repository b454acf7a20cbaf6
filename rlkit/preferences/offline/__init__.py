"""Learning from recordings alone: a model of the world, clips simulated in it, and pessimism."""
