"""The Dagster side: partitions, assets, checks, jobs, the schedule and the ledger."""
