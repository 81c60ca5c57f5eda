"""The participants that a results folder keeps."""
