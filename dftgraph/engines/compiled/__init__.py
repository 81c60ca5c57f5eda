"""The fast engine. Its kernels are few and general, and a model is only data to them."""
