from commands import ROOT, TINY, run


def test_the_overnight_recipe_prints_its_table_and_skips_finished_steps(real_data, tmp_path):
    command = [ROOT / "recipes/overnight.sh", real_data / "overnight-tsv", "the out", *TINY]
    options = {"cwd": tmp_path, "env": {"SYSTEMS": "both"}}
    first = run(*command, "--max-update", 150, **options).ok()
    cells = first.out.splitlines()[-1].strip("| ").split(" | ")
    assert cells[:2] == ["Both", "1"]
    assert 0 < float(cells[2]) < 100
    again = run(*command, "--max-update", 150, **options).ok()
    assert (again.out, again.err) == (first.out, "")
    assert "other flags" in run(*command, **options).err
