"""The HTML report. Its charts are SVG that a template draws, so nothing here needs Matplotlib."""
