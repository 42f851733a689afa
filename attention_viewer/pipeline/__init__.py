"""From frames to scenes and totals: the one pass that the window, the commands and the API share."""
