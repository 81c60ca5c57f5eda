"""WOLVES: word-object learning via visual exploration in space."""
