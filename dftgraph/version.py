from importlib.metadata import version

VERSION = version("dftgraph")
