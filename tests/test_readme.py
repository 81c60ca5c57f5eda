import re

import xarray as xr
from manual import ROOT


def test_the_model_reaches_for_the_toy_after_it_has_gone(follow):
    follow("README.md", {"--each -n 10": "--each -n 10 -j 1 --no-report"})
    end = xr.load_dataset("reach.nc").isel(time=-1)
    assert end["seen.field"].max() < 0 < end["kept.field"].sel(space=70)
    assert abs(end["hand.position"].item() - 70) < 1


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
