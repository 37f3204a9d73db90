"""A station's orders on the node: taking them, carrying them out, and handing back the results."""
