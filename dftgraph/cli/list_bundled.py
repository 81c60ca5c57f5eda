"""The command `list`."""

from dftgraph.cli.terminal import out


def list_bundled() -> None:
    """List the bundled models and studies."""
    from dftgraph.files.yaml import read_yaml
    from dftgraph.model import catalog

    for heading, files in (("Models", catalog.models()), ("Studies", catalog.studies())):
        out.print(heading, style="bold")
        for name, path in sorted(files.items()):
            out.print(f"  {name:<26}{read_yaml(path).get('title', '')}")
    out.print("Their files, to read or copy", style="bold")
    for folder in sorted({path.parent for path in catalog.models().values()}):
        out.print(f"  {folder}")
