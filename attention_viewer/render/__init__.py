"""The overlay layers, drawn by one renderer for the window and for exported files."""
