import json

from click.testing import CliRunner

from app.commands.evaluate import evaluate


def test_evaluate_simulates_analyses_and_reports(tmp_path):
    options = ["--first-seed", "9", "--count", "1", "--length", "4", "--json", str(tmp_path / "scores.json")]
    run = CliRunner().invoke(evaluate, options, catch_exceptions=False)
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert [tunnel["spec"]["seed"] for tunnel in scores["tunnels"]] == [9]
    assert scores["plain"]["step_mean"]["count"] > 50
    assert f"{scores['plain']['step_mean']['value']:.2f} mm" in run.output


def test_options_before_a_subcommand_are_refused_rather_than_ignored():
    run = CliRunner().invoke(evaluate, ["--count", "1", "steps", "--first-seed", "9"])
    assert run.exit_code == 2
    assert "after `steps`" in run.output
