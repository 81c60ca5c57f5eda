import re

from manual import ROOT, blocks

import dftgraph


def test_the_model_remembers_the_light_after_it_goes_out(engine):
    (text,) = blocks("README.md", "yaml")
    end = dftgraph.run(dftgraph.loads(text), 500, engine=engine).isel(time=-1)
    assert end["seen"].max() < 0 < end["memory"].sel(space=30)
    assert end["memory"].sel(space=70) < 0


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
