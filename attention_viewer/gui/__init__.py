"""The window. Nothing else imports Qt. Code here runs on the GUI thread unless it says otherwise."""
