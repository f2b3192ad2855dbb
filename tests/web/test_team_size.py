"""The Compose file's own commands, without containers, behind nginx.

Two web processes and two workers share only PostgreSQL, Redis, Milvus and the data folder.
"""

import json
import os
import shutil
import signal
import ssl
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
import yaml
from PIL import Image
from websockets.sync.client import connect

from benchmarks import services
from benchmarks.installation import MAPMEND, Client, checked, command, running
from ml.places.photos import as_jpeg
from ml.places.rendering import Shop, storefront
from tests.web.test_server import until

DOCKER = Path(__file__).parents[2] / "docker"
PASSWORD = "b7f3c1d09a5e4f68"
PASSWORDS = {f"{name}_PASSWORD": PASSWORD for name in ("POSTGRES", "REDIS", "MILVUS")}
PROGRAMS = ("nginx", "docker-compose", "openssl")

pytestmark = pytest.mark.skipif(
    not (services.INSTALLED and all(map(shutil.which, PROGRAMS))) and not os.environ.get("CI"),
    reason="needs PostgreSQL, Redis, nginx, openssl and docker-compose",
)


def compose(*files, **variables):
    words = [word for name in ("compose.yaml", *files) for word in ("-f", DOCKER / name)]
    variables["PATH"] = os.environ["PATH"]
    with tempfile.NamedTemporaryFile() as empty:
        words = ["docker-compose", "--env-file", empty.name, *words, "config"]
        return subprocess.run(words, env=variables, capture_output=True, text=True)


def nginx(folder, port, web_ports):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mapmend"
    request += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(["openssl", *request.split()], cwd=folder, check=True, capture_output=True)
    site = (DOCKER / "nginx.conf").read_text().replace("/etc/ssl/mapmend", str(folder))
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    site = site.replace(
        "server 127.0.0.1:8000;", "".join(f"server 127.0.0.1:{p};" for p in web_ports)
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{{scratch}{site}}}"
    (folder / "nginx.conf").write_text(main)
    return services.Service(["nginx", "-e", "stderr", "-c", folder / "nginx.conf"], port)


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("team"), services.free_port()
    url, web_ports = f"https://127.0.0.1:{port}", [services.free_port() for _ in "ab"]
    listed = yaml.safe_load(compose(MAPMEND_URL=url, **PASSWORDS).stdout)["services"]
    with ExitStack() as stack:
        own = stack.enter_context(services.services_running(PASSWORD, listed["redis"]["command"]))
        variables = json.dumps(listed["web"]["environment"] | {"MAPMEND_DATA": str(folder)})
        for name, usual in {"postgres": 5432, "redis": 6379, "milvus": 19530}.items():
            variables = variables.replace(f"{name}:{usual}", f"127.0.0.1:{getattr(own, name).port}")
        variables = json.loads(variables)

        def start(service, *more):
            program, *arguments = listed[service]["command"]
            assert program == "mapmend"
            return stack.enter_context(running([*MAPMEND, *arguments, *more], variables))

        workers = [start("cpu-worker"), start("gpu-worker")]
        for web_port in web_ports:  # in turn, since each one's link voids the one before
            web = start("web", "--host", "127.0.0.1", "--port", str(web_port))
            assert web.stdout.readline()
            link = web.stdout.readline().split()[-1]
        for worker in workers:
            assert worker.stdout.readline()
        stack.enter_context(closing(nginx(folder, port, web_ports)))
        admin = Client(url, "admin", PASSWORD)
        for session in (admin.browser, admin.script):
            session.verify, session.trust_env = folder / "certificate.pem", False
        admin.browser.headers["Origin"] = url
        admin.submit(
            link.removeprefix(url), username="admin", password1=PASSWORD, password2=PASSWORD
        )
        admin.fetch_token()
        yield SimpleNamespace(
            admin=admin, services=own, variables=variables, listed=listed, web_ports=web_ports
        )


@pytest.fixture(scope="module")
def api(team, broken_town):
    return f"/api/projects/{team.admin.create_project('Town', broken_town)}"


def test_the_compose_file_has_no_default_password_and_checks_every_service(team):
    for left_out in PASSWORDS:
        others = {name: value for name, value in PASSWORDS.items() if name != left_out}
        assert left_out in compose(**others).stderr
    assert all("healthcheck" in service for service in team.listed.values())
    gpu = yaml.safe_load(compose("compose.gpu.yaml", **PASSWORDS).stdout)["services"]["gpu-worker"]
    assert gpu["build"]["target"] == "gpu"
    _, program, *arguments = gpu["healthcheck"]["test"]
    assert (program, command(team.variables, *arguments).returncode) == ("mapmend", 0)


def test_the_settings_pass_djangos_checks_for_deployment(team):
    done = command(team.variables, "check", "--deploy", "--fail-level", "WARNING")
    assert done.returncode == 0, done.stderr
    assert all(cookie.secure for cookie in team.admin.browser.cookies)
    plain = f"http://127.0.0.1:{team.web_ports[0]}"
    assert requests.get(f"{plain}/health").text == "ok"
    assert requests.get(f"{plain}/sign-in/", allow_redirects=False).status_code == 301


def test_a_decision_reaches_a_socket_through_the_proxy(team, api):
    admin = team.admin
    cookie = "; ".join(f"{name}={value}" for name, value in admin.browser.cookies.items())
    with connect(
        admin.url.replace("https", "wss") + api.replace("api", "ws"),
        ssl=ssl.create_default_context(cafile=admin.script.verify),
        origin=admin.url,
        additional_headers={"Cookie": cookie},
        proxy=None,
    ) as live:
        done = json.loads(live.recv(30))["counts"]["done"]
        checked(admin.decide(api, admin.post(f"{api}/next").json()["finding"]))
        until(lambda: json.loads(live.recv(30))["counts"]["done"] == done + 1)


def test_a_confirmed_sign_is_found_again_through_the_milvus_server(team, api):
    from pymilvus import MilvusClient

    admin, place = team.admin, team.admin.get(f"{api}/findings").json()["results"][0]

    def matched(seed):
        picture = as_jpeg(
            Image.fromarray(storefront([Shop("Heron Cycles")], seed, (640, 480)).image)
        )
        where = {"position": f"{place['lon']},{place['lat']}"}
        checked(admin.post(f"{api}/photos", data=where, files={"file": ("a.jpg", picture)}))
        return until(lambda: admin.post(f"{api}/next?kind=places").json()["finding"], 120, 0.5)

    checked(admin.decide(api, matched(1)))
    assert "Heron Cycles" in matched(2)["title"]
    with closing(MilvusClient(team.variables["MAPMEND_MILVUS_URL"])) as milvus:
        (collection,) = milvus.list_collections()
        assert len(milvus.query(collection, limit=5)) == 1


def test_work_goes_on_after_redis_and_postgresql_restart(team, api):
    admin, own = team.admin, team.services
    own.redis.process.send_signal(signal.SIGSTOP)  # as when its machine has gone
    assert admin.get("/health").status_code == 503
    own.redis.close()
    assert (admin.get("/health").status_code, admin.get(f"{api}/findings").status_code) == (
        503,
        200,
    )
    own.postgres.close()
    assert admin.get(f"{api}/findings").json()["code"] == "unavailable"
    own.postgres.start()
    own.redis.start()
    job = checked(admin.post(f"{api}/runs"))
    until(lambda: admin.get(f"{api}/jobs/{job['id']}").json()["state"] == "done", 120, 0.5)
    doctor = command(team.variables, "doctor")
    assert doctor.returncode == 0, doctor.stdout + doctor.stderr
