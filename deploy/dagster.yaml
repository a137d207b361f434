# For the web server, the daemon and every worker: make this folder their DAGSTER_HOME.
telemetry:
  enabled: false

storage:
  postgres:
    postgres_url:
      env: CCRAWL_ASSETS_POSTGRES_URL  # postgresql+psycopg2://user:password@host/database

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: CCRAWL_ASSETS_REDIS_URL
    backend:
      env: CCRAWL_ASSETS_REDIS_URL
    default_queue: dagster

concurrency:
  runs:
    # A worker takes one batch at a time, so set this to the number of workers.
    max_concurrent_runs: 2

# Celery cannot tell a killed worker from a busy one. The dead_runs sensor fails a batch that
# has fallen silent, and this runs it again. Shards that failed by themselves are not retried here.
run_retries:
  enabled: true
  max_retries: 3
  retry_on_asset_or_op_failure: false

# Workers share no disk with the web server; their messages reach it through the event log.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
