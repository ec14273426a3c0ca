"""One user's private files: settings, journal and notebook."""
