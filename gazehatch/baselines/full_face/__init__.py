"""The full-face baseline of ETH-XGaze: gaze angles from the normalised face."""
