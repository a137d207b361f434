"""Read by each Celery worker, which finds it on PYTHONPATH."""

import os

broker_url = result_backend = os.environ["CCRAWL_ASSETS_REDIS_URL"]
# A batch runs for hours: a worker must not reserve a second one, and Redis must not hand it out again.
worker_prefetch_multiplier = 1
worker_disable_prefetch = True
task_acks_late = False
