"""The functions that `gazehatch` exports, a module a subject. Each parses, calls a service and returns records."""
