"""Render verified games as text, JSON, CSV, SVG and HTML."""
