"""What `--set site=FILE` keeps of a scenario."""

from pathlib import Path

from ag_comm_sim.scenario_files import load_scenario
from hillside import save_hillside


def test_a_typed_starting_radius_is_kept_and_a_default_follows_the_site():
    save_hillside(Path("hill.site"))
    Path("own.yaml").write_text("uavs: {start_radius_m: 37}")
    stored_own, stored_default = (
        load_scenario(each).model_dump_json() for each in ("own.yaml", "paper")
    )
    for source in ("own.yaml", stored_own, "paper", stored_default):
        moved = load_scenario(source, ["site=hill.site"], check_start=False)
        typed = source in ("own.yaml", stored_own)
        assert moved.uavs.start_radius_m == (37 if typed else moved.area.size_m / 4)
