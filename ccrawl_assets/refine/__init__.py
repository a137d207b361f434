"""From exported Markdown to a training set. `flow.py` shows the steps in order."""
