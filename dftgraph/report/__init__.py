"""The parts of every report: tables of text, charts, and the page that holds them."""
