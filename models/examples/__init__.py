"""Small models of the standard DFT effects."""
