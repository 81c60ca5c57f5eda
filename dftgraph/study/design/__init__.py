"""What participants are shown, and how each of them is scored."""
