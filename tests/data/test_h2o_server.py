import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest

import course_lib
from course_lib import datasets, h2o_server, taxi

needs_h2o = pytest.mark.skipif(h2o_server.missing() is not None, reason=str(h2o_server.missing()))


def java_below(pid=None):
    return [child for child in psutil.Process(pid).children(recursive=True) if "java" in child.name()]


@needs_h2o
def test_h2o_agrees_with_us_stays_on_loopback_and_stops_on_an_error(tmp_path):
    trips = taxi.prepare(datasets.taxi_sample()).collect()
    trips.write_parquet(tmp_path / "trips é.parquet")
    factors = ["weekday", "pu_hour", "pu_loc"]
    with pytest.raises(ZeroDivisionError), h2o_server.h2o_server(memory_gb=1) as h2o:
        frame = h2o.upload_file(str(tmp_path / "trips é.parquet"))
        model = h2o.estimators.H2OGeneralizedLinearEstimator(lambda_=0, compute_p_values=True)
        model.train(["log_distance", *factors], "log_duration", frame)
        theirs = model.coef()
        (java,) = java_below()
        addresses = {connection.laddr.ip.removeprefix("::ffff:") for connection in java.net_connections()}
        raise ZeroDivisionError
    assert not java.is_running()
    assert addresses == {"127.0.0.1"}

    aligned = {"Intercept": theirs["Intercept"], "log_distance": theirs["log_distance"]}
    for factor in factors:
        reference, *others = trips[factor].dtype.categories
        shift = theirs.get(f"{factor}.{reference}", 0)
        aligned["Intercept"] += shift
        aligned |= {f"{factor}[T.{level}]": theirs.get(f"{factor}.{level}", 0) - shift for level in others}
    ours = course_lib.lm(taxi.FORMULA, trips).coef
    assert len(aligned) == len(ours) == 68
    np.testing.assert_allclose([aligned[name] for name in ours.index], ours, rtol=0, atol=1e-6)


@needs_h2o
def test_java_ends_when_python_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = "from course_lib.h2o_server import *\nwith h2o_server(1):\n print('up', flush=True)\n input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as kernel:
        assert kernel.stdout.readline().strip() == b"up"
        (java,) = java_below(kernel.pid)
        kernel.kill()
    assert psutil.wait_procs([java], timeout=30) == ([java], [])


@needs_h2o
def test_a_failed_start_shows_the_log():
    with pytest.raises(RuntimeError, match="(?s)did not start.*heap"), h2o_server.h2o_server(memory_gb=0):
        pass


def test_a_port_whose_successor_is_taken_is_not_chosen(monkeypatch):
    port = h2o_server._free_port_pair()
    assert port + 1 < 32_768
    monkeypatch.setattr(h2o_server, "PORTS", [port])
    with socket.create_server(("127.0.0.1", port + 1)), pytest.raises(RuntimeError, match="no free port"):
        h2o_server._free_port_pair()


def test_without_java_it_says_what_to_install(tmp_path, monkeypatch):
    pytest.importorskip("h2o", reason="needs H2O: run `pip install h2o`")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RuntimeError, match="install Java"), h2o_server.h2o_server():
        pass
