"""Text, JSON, CSV, SVG and HTML from a verified game."""
