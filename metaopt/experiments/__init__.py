"""Making runs and comparing them: evaluation, races, workers and the journal."""
