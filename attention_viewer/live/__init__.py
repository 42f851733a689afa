"""The threads behind the window. Nothing here knows of Qt: results arrive through callbacks."""
