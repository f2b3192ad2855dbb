"""`mapmend models`, on the tests' own database."""

from importlib import import_module

from click.testing import CliRunner


def test_the_loop_from_the_command_line(trainer, monkeypatch, tmp_path):
    module, file = import_module("webapp.cli.models"), tmp_path / "ours.safetensors"
    monkeypatch.setattr("webapp.cli.projects.versions.open_installation", lambda data: None)

    def say(command, *arguments):
        result = CliRunner().invoke(module.models, [command, "Test", *map(str, arguments)])
        return result.output + str(result.exception or "")

    trainer.review(trainer.open()[:300])
    assert "minutes" in say("retrain", "roads", "--minutes", "nan")
    assert "not one of the kinds" in say("retrain", "rods")
    name, _, verdict = say("retrain", "roads", "--minutes", 1).partition(" ")
    assert verdict.startswith("is better.")
    assert say("promote", name) == f"{name} is in use.\n"
    assert say("export", name, "-o", file) == f"Wrote {file}.\n"
    copy, _, verdict = say("import", "roads", file).partition(" ")
    assert verdict.startswith("is not shown to be better.")
    assert "not shown to be better" in say("promote", copy)
    assert say("rollback", "roads") == "default is in use.\n"
    assert say("compare", copy).startswith(f"{copy} is better.")
    assert say("list").startswith("roads: default is in use; labels: 300\n")
