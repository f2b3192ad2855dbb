"""Getting in: links, passwords, tokens and membership."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema

from webapp.accounts import services
from webapp.accounts.models import OneTimeLink, SignInAttempt, Token, User

PASSWORD = "a long enough phrase"
JSON = "application/json"


def sign_in(username, password=PASSWORD, address="127.0.0.1"):
    fields = {"username": username, "password": password}
    return Client(REMOTE_ADDR=address).post("/sign-in/", fields).status_code


def test_the_first_admin_is_created_once_by_the_printed_link(project, client):
    replaced, link = services.create_link(None), services.create_link(None)
    form = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    assert "no admin yet" in client.get("/sign-in/").text
    assert "no spaces" in client.post(link, form | {"username": "two words"}).text
    assert client.post(replaced, form).status_code == 410
    assert client.get(link.replace("setup", "enter")).status_code == 410
    assert client.post(link, form | {"password1": "123", "password2": "123"}).status_code == 200
    assert client.post(link, form).status_code == 302
    assert client.get("/api/me").json()["is_admin"]
    assert Client().post(link, form | {"username": "second"}).status_code == 410
    assert User.objects.count() == 1
    assert "no admin yet" not in Client().get("/sign-in/").text


def test_an_unknown_address_is_explained(db, client):
    refusal = client.get("/", headers={"host": "maps.example.org"})
    assert refusal.status_code == 400 and "MAPMEND_URL" in refusal.text


def test_a_sign_in_link_works_once_and_not_for_ever(admin, client):
    link = services.create_link(admin.user, "/account/")
    assert client.get(link).url == "/account/"
    assert client.get("/api/me").json()["username"] == admin.user.username
    assert Client().get(link).status_code == 410
    link = services.create_link(admin.user)
    OneTimeLink.objects.update(expires=timezone.now())
    assert Client().get(link).status_code == 410


def test_guessing_a_password_is_stopped_for_a_while(project):
    for name in ("first", "second"):
        User.objects.create_user(name, password=PASSWORD)
    assert [sign_in("first", "guess") for _ in range(11)] == [200] * 10 + [429]
    assert (sign_in("first"), sign_in("second")) == (429, 302)
    assert sign_in("first", address="127.0.0.2") == 302
    SignInAttempt.objects.update(time=timezone.now() - timedelta(minutes=11))
    assert sign_in("first") == 302


def test_guesses_from_many_addresses_are_stopped_but_shut_nobody_out_at_home(project):
    User.objects.create_user("first", password=PASSWORD)
    assert sign_in("first") == 302
    SignInAttempt.objects.bulk_create(
        SignInAttempt(username="first", address=n) for n in range(100)
    )
    assert (sign_in("first", address="127.0.0.2"), sign_in("first")) == (429, 302)


def test_a_project_cannot_take_the_name_of_another(admin, client):
    client.force_login(User.objects.create_superuser("root"))
    assert "already" in client.post("/api/projects", {"name": " TEST"}, JSON).json()["detail"]
    assert client.post("/api/projects", {"name": "Other"}, JSON).status_code == 201
    admin.send("patch", "", {"name": "other"}, 400)
    assert admin.send("patch", "", {"name": "TEST"})["name"] == "TEST"


def test_an_unknown_path_of_the_api_is_answered_in_json(admin):
    assert admin.get("/api/nothing", 404)["code"] == "not_found"
    assert "text/html" in admin.client.get("/nothing")["Content-Type"]


def test_trying_many_names_from_one_address_is_stopped(project):
    assert [sign_in(f"name{n}") for n in range(51)] == [200] * 50 + [429]
    assert sign_in("another", address="127.0.0.2") == 200


def test_a_token_is_shown_once_stored_hashed_and_can_be_revoked(admin):
    made = admin.post("/api/tokens", name="Nightly")
    script = Client(headers={"Authorization": f"Bearer {made['token']}"})
    assert script.get("/api/me").json()["username"] == admin.user.username
    assert made["token"][10:] not in str([admin.get("/api/tokens"), *Token.objects.values()])
    assert admin.get("/api/tokens")[0]["last_used"]
    admin.send("delete", f"/api/tokens/{made['id']}")
    assert script.get("/api/me").json()["code"] == "authentication_failed"


def test_an_admin_adds_a_person_in_a_role(admin):
    assert (
        "Give a password" in admin.post("members", 400, username="first", role="mapper")["detail"]
    )
    admin.post("members", 400, username="first", role="mapper", password="password")
    admin.post("members", 400, username="<first>", role="mapper", password=PASSWORD)
    member = admin.post("members", username="first", role="mapper", password=PASSWORD)
    assert sign_in("first") == 302
    admin.post("members", 400, username="First", role="admin", password="somebody else's choice")
    assert "already" in admin.post("members", 400, username="first", role="crowdworker")["detail"]
    assert admin.send("patch", f"members/{member['id']}", {"role": "admin"})["role"] == "admin"
    admin.send("delete", f"members/{member['id']}")
    assert admin.post("members", username="First", role="crowdworker")["username"] == "first"


def test_an_admin_cannot_shut_themselves_out(admin):
    (own,) = admin.get("members")
    admin.send("delete", f"members/{own['id']}", expect=409)
    admin.post("members", 409, username=own["username"], role="mapper")


@pytest.mark.parametrize("body", [b"{", b"[1]", b"\xff", b'{"name": "\\ud800"}', b"[" * 100_000])
def test_a_body_that_cannot_be_read_gets_a_message(admin, body):
    reply = admin.client.post("/api/tokens", body, content_type="application/json")
    assert (reply.status_code, reply.json()["code"]) == (400, "invalid")


def test_the_schema_is_valid_and_its_docs_need_no_other_server(admin, capsys):
    schema = SchemaGenerator().get_schema(public=True)
    validate_schema(schema)
    assert capsys.readouterr().err == ""
    assert "/api/projects/{project_id}/findings/{id}/decisions" in schema["paths"]
    page = admin.client.get("/api/docs").content.decode()
    assert "://" not in page and "<script>" not in page and "<style" not in page


def test_guesses_at_the_old_password_are_limited_too(project, client):
    client.force_login(User.objects.create_user("left-open", password="the old secret"))
    new = dict.fromkeys(("new_password1", "new_password2"), "the new secret")
    for guess in [*["a guess"] * 10, "the old secret"]:
        reply = client.post("/account/password/", new | {"old_password": guess})
    assert "Too many tries" in reply.text
