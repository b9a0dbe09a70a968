"""What `doctor` says of brokers and Redis servers that are set up badly, and TLS for both."""

import contextlib
import subprocess

import pytest
import trustme

from flowhand.local import checks
from flowhand.mqtt.client import connect
from flowhand.settings import Settings
from flowhand.urls import with_login
from tests.deploy.processes import Deploy, search_path
from tests.support.servers import Mosquitto, Redis, free_port
from tests.support.stack import flowhand
from tests.support.worker import Pool, User, environment


def with_passwords(folder, extra=""):
    (file := folder / "passwords").write_text("flowhand:secret\nann:secret\n")
    subprocess.run(["mosquitto_passwd", "-U", file], env={"PATH": search_path()}, check=True)
    return Mosquitto(folder, f"password_file {file}\n{extra}", anonymous=False)


def logins(broker, password="secret"):
    return Settings(
        mqtt_url=with_login(broker.url, "flowhand", "secret"),
        owner_mqtt_url=with_login(broker.url, "ann", password),
    )


async def test_an_open_broker_is_noted_and_hears_nothing_but_the_probe(settings):
    async with connect(settings) as listener:
        await listener.listen([f"{settings.topic_prefix}/#"])
        result = await checks.access(settings)
        heard = [await anext(listener.messages) for _ in range(3)]
    assert result.state == "note" and "no login can read and write" in result.detail
    assert all(one.topic.matches("+/chat/+/+/probe") and not one.retain for one in heard)


async def test_rules_that_rest_on_unchecked_names_are_noted(tmp_path):
    (tmp_path / "acl").write_text("pattern readwrite flowhand/chat/%u/#\nuser flowhand\ntopic readwrite #\n")
    with Mosquitto(tmp_path, "acl_file acl") as broker:
        assert "made-up login can read and write" in (await checks.access(logins(broker))).detail


@pytest.mark.parametrize("right", ["read", "write"])
async def test_a_login_that_reaches_other_users_is_noted(tmp_path, right):
    (tmp_path / "acl").write_text(f"user flowhand\ntopic readwrite #\nuser ann\ntopic {right} #\n")
    with with_passwords(tmp_path, "acl_file acl") as broker:
        result = await checks.access(logins(broker))
    assert result.state == "note" and f"The login ann can {right} other" in result.detail


async def test_a_login_that_was_not_tried_is_not_called_safe(tmp_path):
    with with_passwords(tmp_path) as broker:
        refused = await checks.access(logins(broker, "wrong"))
        absent = await checks.access(Settings(mqtt_url=logins(broker).mqtt_url))
    assert refused.state == "note" and "not tried" in refused.detail
    assert "set FLOWHAND_OWNER_MQTT_URL" in absent.detail


async def test_a_broker_that_keeps_nothing_for_an_absent_worker_is_noted(tmp_path, monkeypatch):
    monkeypatch.setattr(checks, "_ECHO_SECONDS", 2)
    broker = Mosquitto(tmp_path)
    lines = f"per_listener_settings true\nlistener {broker.port} 127.0.0.1\nallow_anonymous true\n"
    (tmp_path / "mosquitto.conf").write_text(lines)
    with broker:
        result = await checks.broker(Settings(mqtt_url=broker.url))
    assert result.state == "note" and "per_listener_settings false" in result.detail


async def test_a_redis_that_forgets_and_evicts_is_told_both(tmp_path):
    options = "--appendonly no --maxmemory 50mb --maxmemory-policy volatile-lru"
    with Redis(tmp_path, *options.split()) as redis:
        result = await checks.redis(Settings(redis_url=redis.url))
    assert result.state == "note" and "appendonly yes" in result.detail and "noeviction" in result.detail


async def test_a_cluster_fails(tmp_path):
    with Redis(tmp_path, "--cluster-enabled", "yes", "--cluster-port", str(free_port())) as redis:
        result = await checks.redis(Settings(redis_url=redis.url))
    assert result.state == "failed" and "is a cluster" in result.detail


@pytest.mark.parametrize(("version", "state"), [("6.2.14", "failed"), ("7.0.0", "ok"), ("10.0.1", "ok")])
def test_redis_must_be_7_or_later(version, state):
    assert checks.judge_redis("", {"redis_version": version, "role": "master", "aof_enabled": 1})[0] == state


@pytest.fixture
def pem_files(tmp_path):
    """A private CA, and one certificate with its key, for servers and clients alike."""
    authority, ca, cert, key = trustme.CA(), *(tmp_path / f"{name}.pem" for name in ("ca", "cert", "key"))
    authority.cert_pem.write_to_path(ca)
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(cert)
    issued.private_key_pem.write_to_path(key)
    return ca, cert, key


@pytest.fixture
def tls_broker(tmp_path, pem_files):
    """Settings for a broker that wants a client certificate. `user` reaches it on a second, plain port."""
    (ca, cert, key), port = pem_files, free_port()
    lines = f"listener {port} 127.0.0.1\ncafile {ca}\ncertfile {cert}\nkeyfile {key}\n"
    with Mosquitto(tmp_path / "mosquitto", f"{lines}require_certificate true") as broker:
        files = {"mqtt_ca_file": ca, "mqtt_cert_file": cert, "mqtt_key_file": key}
        yield broker.url, {"mqtt_url": f"mqtts://127.0.0.1:{port}", **files}


@pytest.fixture
def tls_redis(tmp_path, pem_files):
    """Settings for a Redis that wants a client certificate."""
    ca, cert, key = pem_files
    options = {"port": (port := free_port()), "ca-cert-file": ca, "cert-file": cert, "key-file": key}
    flags = [part for name, value in options.items() for part in (f"--tls-{name}", str(value))]
    with Redis(tmp_path / "redis", *flags):
        files = {"redis_ca_file": ca, "redis_cert_file": cert, "redis_key_file": key}
        yield {"redis_url": f"rediss://127.0.0.1:{port}", **files}


async def test_a_worker_answers_over_tls_to_the_broker_and_redis(tls_broker, tls_redis, model, tmp_path):
    plain, secured = tls_broker
    async with User(settings := Settings(mqtt_url=plain, embeddings="off")) as user:
        with contextlib.closing(Pool(settings, model, user, tmp_path)) as pool:
            await pool.start(**secured, **tls_redis)
            assert (await user.ask("Hello"))["text"] == "You said: Hello"


# paho leaves the socket of a failed handshake to the garbage collector, so `doctor` runs as a process.
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"mqtt_ca_file": ""}, "is not trusted"),
        ({"mqtt_cert_file": ""}, "check FLOWHAND_MQTT_CERT_FILE"),
        ({"mqtt_key_file": "missing.pem"}, "must name readable PEM files"),
    ],
)
def test_a_brokers_tls_fault_names_its_setting(tls_broker, settings, change, said):
    result = flowhand("doctor", **environment(settings, **tls_broker[1] | change))
    assert result.returncode == 1 and said in result.stdout.splitlines()[0] and not result.stderr


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"redis_ca_file": None}, "is not trusted"),
        ({"redis_cert_file": None}, "set FLOWHAND_REDIS_CERT_FILE"),
        ({"redis_key_file": "missing.pem"}, "must name readable PEM files"),
    ],
)
async def test_a_tls_fault_names_its_setting(tls_redis, change, said):
    result = await checks.redis(Settings(**tls_redis | change))
    assert result.state == "failed" and said in result.detail


async def test_a_certificate_for_another_host_is_refused(tls_redis):
    url = tls_redis["redis_url"].replace("127.0.0.1", "localhost")
    assert "is not trusted" in (await checks.redis(Settings(**tls_redis | {"redis_url": url}))).detail


@pytest.mark.parametrize("users", ["ann", "ann:", ":hunter2", "ann/x:hunter2", "flowhand-ingress:hunter2"])
def test_the_broker_does_not_start_with_an_unsafe_login(tmp_path, users):
    passwords = {"MQTT_WORKER_PASSWORD": "a", "MQTT_OWNER_PASSWORD": "b"}
    broker = Deploy(tmp_path).server("mosquitto", 1884, MQTT_USERS=users, **passwords)
    with pytest.raises(RuntimeError, match="name:password pairs"), broker:
        pass
    assert "hunter2" not in broker.log
