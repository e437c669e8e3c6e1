import os
import shutil
import socket

import pytest

import panokit


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com:8360"},
        {"Host": "example.com:8360", "Origin": "http://example.com:8360"},
        {"Origin": "http://example.com"},
        {"Origin": "http://localhost:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_and_hosts_are_refused(folder, serve, headers):
    client = serve()
    assert client.of("sure.jpg", part="/preview", headers=headers).status_code == 403
    assert client.post("/api/export", json={}, headers=headers).status_code == 403
    assert not (folder / "panokit-export").exists()


def test_the_page_is_served_to_this_machine_and_may_load_nothing_else(serve):
    for host in "localhost", "127.0.0.1:1", "[::1]:8360":
        page = serve().get("/", headers={"Host": host, "Sec-Fetch-Site": "cross-site"})  # a followed link
        assert "<title>panokit" in page.text
        assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_with_a_key_nothing_is_served_without_it(serve):
    client = serve(key="secret")
    for path in "/", "/?key=é", "/api/pictures", "/api/pictures?key=secret":
        assert client.get(path).status_code == 403
    assert client.get("/?key=secret").is_success
    assert len(client.pictures()) == 3


def test_links_lead_nowhere_outside(folder, serve, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    shutil.copy(folder / "sure.jpg", outside)
    (folder / "file.jpg").symlink_to(outside / "sure.jpg")
    (folder / "inside.jpg").symlink_to("sure.jpg")
    (folder / "loop.jpg").symlink_to("loop.jpg")
    for name in "more", "uploads":
        (folder / name).symlink_to(outside)
    os.mkfifo(folder / "pipe.jpg")
    client = serve()
    assert "more/sure.jpg" not in client.pictures()
    (folder / "level.jpg").unlink()
    (folder / "level.jpg").symlink_to(outside / "sure.jpg")
    for name in "file.jpg", "level.jpg":
        assert "out of the folder" in client.of(name, part="/preview").json()["detail"]
    upload = client.post("/api/uploads?name=a.jpg", content=(folder / "sure.jpg").read_bytes())
    assert "a link is in the way" in upload.json()["detail"]
    client.export("sure.jpg")
    (folder / "panokit-export/day 2").symlink_to(outside)
    failed = {failure["name"] for failure in client.export()["failures"]}
    assert failed == {"file.jpg", "level.jpg", "loop.jpg", "pipe.jpg", "day 2/unsure.png"}
    assert [path.name for path in outside.iterdir()] == ["sure.jpg"]


@pytest.mark.parametrize("name", ["panokit-review.jsonl", "panokit-export"])
def test_the_report_and_exports_are_not_reached_through_links(folder, serve, tmp_path, name):
    (folder / name).symlink_to(tmp_path / "elsewhere")
    with pytest.raises(panokit.PanokitError, match="a link is in the way"):
        serve()


def test_uploads_are_limited_checked_and_replace_nothing(folder, serve):
    data = (folder / "sure.jpg").read_bytes()
    client = serve(max_upload=len(data))

    def upload(name, content):
        return client.post("/api/uploads", params={"name": name}, content=content)

    assert upload("big.jpg", data + b"0").status_code == 413
    assert upload("chunks.jpg", iter([data, b"0"])).status_code == 413
    assert upload("text.jpg", b"hello").json()["detail"].startswith("not a JPEG")
    assert upload("page.html", data).status_code == upload("x" * 300 + ".jpg", data).status_code == 422
    names = [upload(name, data).json()["name"] for name in ("../sure.jpg", "C:\\a\\sure.jpg")]
    assert names == ["uploads/sure.jpg", "uploads/sure-2.jpg"]
    assert len(list(folder.rglob("*.*"))) == 5


@pytest.mark.parametrize(
    ("method", "part", "options", "cause"),
    [
        ("PUT", "/tilt", {"json": {"pitch": 91, "roll": 0}}, "pitch"),
        ("PUT", "/tilt", {"json": {"pitch": "NaN", "roll": 0}}, "pitch"),
        ("PUT", "/tilt", {"content": bytes(5 << 20)}, "4 MB"),
        ("GET", "/preview?width=99999", {}, "width"),
        ("GET", "/preview?style=../night", {}, "isn't one of"),
        ("GET", "/export", {}, "export the picture first"),
        ("GET", "0", {}, "no such picture"),
    ],
)
def test_a_bad_request_gets_its_cause(serve, method, part, options, cause):
    answer = serve().of("sure.jpg", method, part, **options)
    assert answer.is_client_error
    assert cause in answer.json()["detail"]


def test_a_name_that_is_not_utf8_is_listed_and_exported(folder, serve):
    name = os.fsdecode(b"caf\xe9.jpg")
    shutil.copy(folder / "sure.jpg", folder / name)
    serve().accept(name, 1, 2)
    client = serve()
    assert client.pictures()["caf?.jpg"]["pitch"] == 1
    client.export(name)
    assert client.of(name, part="/export").content == (folder / "panokit-export" / name).read_bytes()


def test_every_operation_is_documented(serve):
    paths = serve().get("/openapi.json").json()["paths"]
    assert "/api/pictures/{id}/tilt" in paths
    assert all(operation["description"] for path in paths.values() for operation in path.values())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["missing"], "not a folder"),
        (["in", "-o", "in"], "holds some of the inputs"),
        (["in", "-o", "."], "holds some of the inputs"),
        (["in", "-o", "in/day 2"], "holds some of the inputs"),
        (["in", "--report", "in/sure.jpg"], ".jsonl"),
        (["in"], "address already in use"),
    ],
)
def test_the_command_refuses_to_start(folder, cli, options, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", *options, "--port", taken.getsockname()[1])
    assert result.status == 2
    assert cause in result.err
