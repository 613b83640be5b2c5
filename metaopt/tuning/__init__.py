"""Racing candidates and tuning their parameters, for training and validation alike."""
