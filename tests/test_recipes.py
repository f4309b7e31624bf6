from chat_server import chat_server, rewrite
from commands import ROOT, TINY, run, write
from toy_generators import tiny_t5

from fairseq_para.entailment.pairs import read_pairs
from fairseq_para.entailment.sick import recast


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


def test_a_script_notices_changed_data_and_flags(tmp_path):
    command = [ROOT / "preprocess/pairs.sh", tmp_path, tmp_path / "bin"]
    write(tmp_path / "train.tsv", ["a b\tb\tforward"])
    run(*command).ok()
    run(*command[:1], ".", "bin", cwd=tmp_path).ok()
    assert "other data or settings" in run(*command, "--thresholdsrc", 2).refusal()
    valid = write(tmp_path / "valid.tsv", ["a b\tb\tforward"])
    assert "other data or settings" in run(*command).refusal()
    valid.unlink()
    write(tmp_path / "train.tsv", ["a c\tc\tforward"])
    assert "other data or settings" in run(*command).refusal()


def test_the_clinical_recipe_names_its_data_and_compares_systems(real_data, tmp_path):
    command = [ROOT / "recipes/emrqa.sh", real_data, "the out", *TINY, "--max-update", 60]
    chosen = {"KINDS": "realistic", "SEEDS": "1", "SYSTEMS": "none default"}
    printed = run(*command, cwd=tmp_path, env=chosen).ok().out
    assert "stand-in, not emrQA" in printed
    assert "| default |" in printed
    assert "unknown part 'x'" in run(*command, cwd=tmp_path, env=chosen | {"SYSTEMS": "x"}).err


def test_the_general_recipe_teaches_a_student_and_trains_on_no_test_pair_of_sick(
    real_data, tmp_path
):
    flags = ["--reward-updates", 0, "--", "--max-update", 1]
    chosen = {"PERCENT": "2", "START": str(tiny_t5(tmp_path / "t5")), "TEACHER": "m", "TAUGHT": "2"}
    command = [ROOT / "recipes/paraphraser.sh", real_data, "the out", *flags]
    with chat_server(lambda text, seed: rewrite(f"{text[:-1]} in the park{text[-1]}")) as server:
        run(*command, cwd=tmp_path, env=chosen | {"TEACHER_URL": server.url}).ok()
    assert (tmp_path / "the out/model/checkpoint_best.pt").exists()
    assert (tmp_path / "the out/student/checkpoint_best.pt").exists()
    assert "in the park" in (tmp_path / "the out/student/text/train.tgt").read_text()
    trained = {*read_pairs(tmp_path / "the out/text/train.tsv")}
    assert {"equivalent", "forward"} <= {pair.relation for pair in trained}
    sick = real_data / "sick/SICK.txt"
    assert trained.isdisjoint({*recast(sick, "test")}.difference(recast(sick, "train")))
