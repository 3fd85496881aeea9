"""A check that is a plain function."""


def head_turned(frames, max_yaw_deg=40.0):
    """The head is turned so far that one eye is hard to see."""
    return abs(frames["head_yaw_deg"]) > max_yaw_deg
