"""From frames to scenes and figures, for the window and for export alike."""
