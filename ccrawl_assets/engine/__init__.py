"""Runs steps in worker processes, for every command: the pool, the runner and users' plug-ins."""
