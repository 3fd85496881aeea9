"""Scoring predictions of gaze against a release, for our baselines and for anyone else's."""
