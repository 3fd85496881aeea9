"""Whether the eyes went with the target: evidence for a session, and gross misses within it."""
