"""Makes the eye network's weights from drawn eyes alone: `python -m training`. Not part of the installed package."""
