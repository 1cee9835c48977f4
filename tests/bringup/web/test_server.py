"""Whom the console's server answers."""

import http.client
import json
import socket

import psutil
import pytest

from ag_comm_bringup.web.server import ConsoleServer
from ag_comm_sim.support.errors import InputError


@pytest.fixture(scope="module")
def server():
    started = ConsoleServer(0)
    started.commands = []
    started.start(
        {
            "GET /": lambda query: b"the page",
            "POST /command": lambda body: started.commands.append(body) or {"success": True},
        }
    )
    yield started
    started.stop()


def ask(server, path="/", token=None, body=None, **headers):
    connection = http.client.HTTPConnection(*server.server_address, timeout=30)
    query = f"?token={server.token if token is None else token}"
    connection.request("GET" if body is None else "POST", path + query, body, headers)
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


def test_it_listens_on_loopback_alone(server):
    port = server.server_address[1]
    own = psutil.Process().net_connections("inet")
    assert {each.laddr.ip for each in own if each.laddr.port == port} == {"127.0.0.1"}
    assert server.address == f"http://127.0.0.1:{port}/?token={server.token}"


@pytest.mark.parametrize("host", ["127.0.0.1:{port}", "localhost:{port}", "localhost:9000"])
def test_its_own_page_is_answered_through_a_tunnel_too(server, host):
    host = host.format(port=server.server_address[1])
    assert ask(server, Host=host) == (200, "the page")
    status, answer = ask(server, "/command", body='{"a": 1}', Host=host, Origin=f"http://{host}")
    assert (status, json.loads(answer), server.commands.pop()) == (200, {"success": True}, {"a": 1})


@pytest.mark.parametrize(
    "wrong",
    [
        {"token": ""},
        {"token": "guess"},
        {"token": "%C3%B1%FF"},
        {"Host": "example.invalid"},
        {"Host": "localhost.example.invalid"},
        {"Host": "example.invalid", "Origin": "http://example.invalid"},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_anything_else_is_refused(server, wrong):
    for path, body in (("/", None), ("/nowhere", None), ("/command", "{}")):
        status, reason = ask(server, path, body=body, **wrong)
        assert status == 403
        assert server.token not in reason
    assert server.commands == []


@pytest.mark.parametrize("body", ["", "hold", b"\xff", "[" * 50_000])
def test_a_command_that_is_not_json_is_refused(server, body):
    assert ask(server, "/command", body=body)[0] == 400
    assert server.commands == []


def test_a_stalled_connection_holds_up_no_other(server):
    with socket.create_connection(server.server_address) as stalled:
        stalled.sendall(b"GET /?tok")
        assert ask(server) == (200, "the page")


def test_each_run_has_its_own_token_and_a_port_in_use_is_named(server):
    with ConsoleServer(0) as other:
        assert other.token != server.token
    with pytest.raises(InputError, match=f"port {server.server_address[1]} .*--console-port"):
        ConsoleServer(server.server_address[1])
