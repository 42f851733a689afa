"""Carrying one object's mask through a clip."""
