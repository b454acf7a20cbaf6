"""What every learner shares: spaces, experience, a pool of environments, networks and sweeps."""
