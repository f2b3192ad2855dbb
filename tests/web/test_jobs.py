"""Jobs end, whatever happens to their workers and messages."""

import os
import subprocess
import time

import pytest
from django.utils import timezone

from ml.errors import InputError
from webapp.jobs import services
from webapp.jobs.models import Job, Queue
from webapp.jobs.runner import run_job, work_off
from webapp.site.supervisor import tidy

calls = []


def count(run, number=1):
    calls.append(number)
    if number < 0:
        raise InputError("Too low.")
    return {"total": 60 // number}


def in_parts(run, numbers):
    run.split("count", "Counting", [{"number": number} for number in numbers])


def endless(run):
    for step in range(1000):
        run.progress("Going on", step / 1000)
        if Job.objects.filter(step="Going on").exists():
            services.cancel(Job.objects.all())
        time.sleep(0.01)
    calls.append("reached the end")


@pytest.fixture
def start(project, settings):
    settings.JOB_TASKS = {name: f"{__name__}.{name}" for name in ("count", "in_parts", "endless")}
    calls.clear()
    return lambda task, **arguments: services.start(project, task, Queue.BULK, arguments=arguments)


def outcome(job):
    work_off(job.project)
    job.refresh_from_db()
    return job.state, job.result or job.message


def silence(**fields):
    Job.objects.update(heard=timezone.now() - services.SILENCE, **fields)


def test_a_message_that_comes_twice_runs_once(start):
    job = start("count")
    run_job(job.pk)
    run_job(job.pk)
    assert (outcome(job), calls) == (("done", {"total": 60}), [1])


def test_bad_input_is_told_and_a_bug_is_logged(start, caplog):
    assert outcome(start("count", number=-1)) == ("failed", "Too low.")
    assert "ZeroDivisionError" in outcome(start("count", number=0))[1]
    assert len(caplog.records) == 1


def test_a_running_job_shows_its_progress_and_stops_when_cancelled(start):
    job = start("endless")
    assert (outcome(job), calls) == (("cancelled", ""), [])
    assert 0 < job.progress < 1


def test_the_sweep_runs_again_a_job_whose_worker_fell_silent(start):
    job = start("count")
    Job.objects.update(state="running", worker="elsewhere:1")
    services.sweep()
    assert Job.objects.get().state == "running"
    silence()
    assert outcome(job) == ("done", {"total": 60})


def test_a_job_of_this_machines_ended_worker_does_not_wait_out_the_silence(start):
    ended = subprocess.Popen(["true"])
    ended.wait()
    for pid in (os.getpid(), ended.pid):
        Job.objects.filter(pk=start("count").pk).update(worker=services.worker_name(pid))
    Job.objects.update(state="running", heard=timezone.now() - 3 * services.HEARTBEAT)
    services.sweep()
    assert [(job.state, job.deaths) for job in Job.objects.order_by("id")] == [
        ("running", 0),
        ("queued", 0),
    ]


def test_a_job_that_keeps_killing_its_worker_fails(start):
    job = start("count")
    for _ in range(services.MAX_DEATHS):
        silence(state="running", worker="elsewhere:1")
        services.sweep()
    assert outcome(job)[0] == "failed" and "cut off 3 times" in job.message


def test_the_sweep_sends_again_a_message_that_was_lost_and_not_one_that_waits(start, settings):
    start("count")
    broker = settings.DATA_FOLDER / "broker"
    for message in broker.glob("*.msg"):
        message.unlink()
    for _ in range(2):
        silence()
        services.sweep()
        assert len(list(broker.glob("*.bulk.msg"))) == 1


def test_a_failing_chore_does_not_hold_up_the_next(settings, capsys):
    settings.CHORES = ["builtins.len", "builtins.print"]  # the first lacks its argument
    with pytest.raises(TypeError):
        tidy()
    assert capsys.readouterr().out == "\n"


def test_a_job_in_parts_ends_as_they_do(start):
    assert outcome(start("in_parts", numbers=[2, 3])) == ("done", {"total": 50})
    assert outcome(start("in_parts", numbers=[4, -1, 5])) == ("failed", "Too low.")
    assert calls == [2, 3, 4, -1]


def test_cancelling_a_job_cancels_its_parts(start):
    job = start("in_parts", numbers=[2, 3])
    run_job(job.pk)
    services.cancel(Job.objects.filter(pk=job.pk))
    assert (outcome(job)[0], calls) == ("cancelled", [])
