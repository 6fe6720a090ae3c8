"""A batch as a list of shots with a history. `revise.py` turns a batch and a change into a revision."""
