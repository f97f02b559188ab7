"""How fits are shown: the summary, the diagnostic panels, and models side by side."""
