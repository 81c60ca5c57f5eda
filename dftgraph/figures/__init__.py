"""What diagrams and plots have in common: their printed size and their fonts."""
