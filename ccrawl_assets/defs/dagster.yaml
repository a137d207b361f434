# Dagster reads this file from DAGSTER_HOME. ccrawl-assets puts a copy there if there is none.
telemetry:
  enabled: false

concurrency:
  runs:
    # A run is a batch of shards and uses every core.
    max_concurrent_runs: 1

run_monitoring:
  enabled: true
