"""The tabs of the side panel."""
