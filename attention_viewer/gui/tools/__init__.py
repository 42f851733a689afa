"""What the pointer does on the picture."""
