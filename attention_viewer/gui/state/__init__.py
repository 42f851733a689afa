"""The state that the window's parts share. Each class stands beside a Qt-free one that does the work."""
