"""What a run needs around the flow in `pipeline.py`: its plan, workers, threads, triage and publisher."""
