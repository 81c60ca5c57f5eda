"""What is measured, and its statistics. Nothing here knows of studies."""
