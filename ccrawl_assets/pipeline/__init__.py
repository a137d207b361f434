"""A batch of shards from source to commit, as a stream of outcomes. Nothing here imports Dagster."""
