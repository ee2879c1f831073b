"""The launcher behind `make neo4j` leaves alone what is not its own."""

import os
import socket

import pytest
from neo4j_server import server


def test_a_port_in_use_is_refused(tmp_path, neo4j_server):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(server.ServerError, match="in use"):
        server.Server(tmp_path, "password", taken.getsockname()[1]).start()


def test_a_password_is_required(tmp_path):
    with pytest.raises(server.ServerError, match="NEO4J_PASSWORD"):
        server.start(tmp_path, None)


def test_stop_spares_a_process_that_took_over_the_id(tmp_path, capsys):
    (tmp_path / "pid").write_text(str(os.getpid()))
    server.stop(tmp_path)
    assert "not running" in capsys.readouterr().out
