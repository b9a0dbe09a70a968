import random
import re
from pathlib import Path

import pytest

from flowhand import shipped
from flowhand.errors import SetupError
from flowhand.settings import STACK_FILE, Settings, load_settings, stack_servers, variable, variable_name
from flowhand.settings.misspelt import refuse_misspelt

STACK = {
    "FLOWHAND_MQTT_URL": "mqtt://flowhand:a@127.0.0.1:1884",
    "FLOWHAND_OWNER_MQTT_URL": "mqtt://owner:b@127.0.0.1:1884",
    "FLOWHAND_REDIS_URL": "redis://127.0.0.1:16379",
    "FLOWHAND_APPROVERS": "owner",
    "FLOWHAND_NODERED_URL": "http://127.0.0.1:1881",
    "FLOWHAND_NODERED_USERNAME": "owner",
    "FLOWHAND_NODERED_PASSWORD": "local",
    "FLOWHAND_MODEL": "openai:granite",
    "FLOWHAND_MODEL_BASE_URL": "http://127.0.0.1:21434/v1",
    "FLOWHAND_MODEL_TOOL_CALLS": "guided",
    "FLOWHAND_CONCURRENCY": "1",
    "FLOWHAND_MAX_TOKENS": "768",
    "FLOWHAND_TEMPERATURE": "0",
}


def loaded(text):
    Path(".env").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings()


def refusal(text):
    with pytest.raises(SetupError) as raised:
        loaded(text)
    assert "\n" not in str(raised.value) and "hunter2" not in str(raised.value)
    return str(raised.value)


@pytest.fixture
def stack(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / STACK_FILE).write_text("".join(f"{name}={value}\n" for name, value in STACK.items()))


@pytest.mark.parametrize(
    "text",
    [
        "FLOWHAND_CONCURRENCY=3\nOPENAI_API_KEY=key",
        "\ufeffFLOWHAND_CONCURRENCY=3\r\nOPENAI_API_KEY=key\r\n",
        "FLOWHAND_CONCURRENCY='3'\nOPENAI_API_KEY=\" key \"\n",
        "export FLOWHAND_CONCURRENCY=3\nexport OPENAI_API_KEY=key # mine\n",
        "flowhand_concurrency=3\nOpenAI_Api_Key=key\n",
        "\n# Mine\n  FLOWHAND_CONCURRENCY = 3 \n\tOPENAI_API_KEY =key\t\nFLOWHAND_MODEL=\nOTHER=1\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text):
    settings = loaded(text)
    assert (settings.concurrency, settings.secrets(), settings.model) == (3, {"key"}, None)
    assert variable("OPENAI_API_KEY").strip() == "key"


def test_lists_and_choices_take_spaces_and_any_case():
    settings = loaded("FLOWHAND_APPROVERS=Ann, bob,\nFLOWHAND_APPROVE_VIA=HTTP , Redis\nTOOL_DEBUG=TRUE")
    assert settings.approvers == ("Ann", "bob")
    assert settings.approve_via == ("http", "redis")
    assert settings.tool_debug


@pytest.mark.parametrize(
    "line",
    [
        "FLOWHAND_MQTT_URL=http://me:hunter2@host",
        "FLOWHAND_MQTT_URL=mqtt://me:hunter2/x@host",
        "FLOWHAND_REDIS_URL=redis://:[hunter2]@host",
        "FLOWHAND_MODEL_BASE_URL=hunter2",
        "FLOWHAND_CONCURRENCY=0",
        "FLOWHAND_LEASE_SECONDS=nan",
        "FLOWHAND_TOPIC_PREFIX=a/+",
        "FLOWHAND_APPROVE_VIA=mqtt,hunter2",
        "MEMORY_RETENTION_DAYS=hunter2",
        "FLOWHAND_PROFILES_FILE=~hunter2/profiles.json",
    ],
)
def test_a_bad_value_is_named_and_not_shown(line):
    assert refusal(line).startswith(f"{line.partition('=')[0]}: ")


def test_a_line_that_cannot_be_read_is_named_rather_than_skipped():
    assert refusal("FLOWHAND_CONCURRENCY=3\n\nOPENAI_API_KEY: hunter2\n").startswith(".env, line 3:")
    assert refusal('OPENAI_API_KEY="hunter2\n').startswith(".env, line 1:")
    assert "Save it as UTF-8" in refusal("OPENAI_API_KEY=hunter2".encode("utf-16"))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("anthropic_api_key", "hunter2"),
        ("nodered_password", "hunter2"),
        ("mqtt_url", "mqtt://me:hunter2@host"),
        ("redis_url", "redis://host?password=hunter2"),
        ("model_base_url", "https://me:hunter2@host/v1"),
    ],
)
def test_a_secret_from_a_file_is_used_and_masked(monkeypatch, stack, field, value):
    Path("secret").write_bytes(f"\ufeff{value}\r\n".encode())
    monkeypatch.setenv(f"{variable_name(field)}_FILE", "secret")
    settings = load_settings()
    assert field in settings.model_fields_set
    assert "hunter2" in settings.secrets() and "hunter2" not in repr(settings)


def test_a_secrets_file_that_is_missing_empty_or_in_doubt_is_refused():
    Path("empty").write_text("\n")
    assert "OPENAI_API_KEY_FILE names cannot be read" in refusal("OPENAI_API_KEY_FILE=hunter2")
    assert "OPENAI_API_KEY_FILE names cannot be read" in refusal("OPENAI_API_KEY_FILE=~hunter2")
    assert "OPENAI_API_KEY_FILE names is empty" in refusal("openai_api_key_file=empty")
    assert "both set" in refusal("OPENAI_API_KEY_FILE=empty\nOPENAI_API_KEY=hunter2")


def test_the_environment_wins_over_the_file_and_both_over_the_stack(monkeypatch, stack):
    assert loaded("").redis_url == STACK["FLOWHAND_REDIS_URL"]
    assert load_settings(stack=False).redis_url == "redis://127.0.0.1:6379"
    assert loaded("FLOWHAND_APPROVERS=file").approvers == ("file",)
    monkeypatch.setenv("FLOWHAND_APPROVERS", "shell")
    assert load_settings().approvers == ("shell",)
    assert load_settings().model == "openai:granite"


@pytest.mark.parametrize(
    "text",
    [
        "OPENAI_API_KEY=key",
        "OPENAI_API_KEY_FILE=.env",
        "FLOWHAND_MODEL=openai:mine",
        "FLOWHAND_MODEL_BASE_URL=http://mine/v1",
        "FLOWHAND_PROFILES_FILE=profiles.json",
    ],
)
def test_a_model_of_ones_own_gets_nothing_of_the_local_models(stack, text):
    settings, own = loaded(text), load_settings(stack=False)
    for field in ("model", "model_base_url", "model_tool_calls", "concurrency", "max_tokens", "temperature"):
        assert getattr(settings, field) == getattr(own, field)
    assert settings.redis_url == STACK["FLOWHAND_REDIS_URL"]


def test_the_local_node_reds_login_goes_to_no_other(stack):
    settings = loaded("FLOWHAND_NODERED_URL=http://mine:1880")
    assert (settings.nodered_username, settings.nodered_password) == (None, None)


@pytest.mark.parametrize(
    "text",
    [
        "FLOWHAND_MQTT_URL=mqtt://mine",
        "FLOWHAND_REDIS_URL=redis://127.0.0.1:16379/1",
        "FLOWHAND_MQTT_URL=mqtt://127.0.0.1\nFLOWHAND_REDIS_URL=redis://mine",
    ],
)
def test_another_broker_or_redis_takes_nothing_from_the_stack(stack, text):
    assert loaded(text) == load_settings(stack=False)


def test_the_stacks_own_servers_may_be_named_with_another_login(stack):
    settings = loaded(
        "FLOWHAND_MQTT_URL=mqtt://owner:b@localhost:1884/\nFLOWHAND_REDIS_URL=redis://127.0.0.1:16379/0\n"
        "FLOWHAND_NODERED_URL=http://localhost:1881/"
    )
    assert (settings.approvers, settings.nodered_username) == (("owner",), "owner")


def test_a_stack_on_the_users_servers_serves_only_those(tmp_path):
    own = "FLOWHAND_MQTT_URL=mqtt://me:hunter2@pi\nFLOWHAND_REDIS_URL=redis://:hunter2@pi"
    written = {"FLOWHAND_NODERED_URL": "http://127.0.0.1:1881", "FLOWHAND_APPROVERS": "owner"}

    def write(variables):
        (tmp_path / "data").mkdir(exist_ok=True)
        (tmp_path / "data" / STACK_FILE).write_text("".join(f"{k}={v}\n" for k, v in variables.items()))

    write(written)
    settings = loaded(own)
    assert (settings.approvers, settings.nodered_url) == ((), None)
    write(written | (servers := stack_servers(settings)))
    assert "hunter2" not in str(servers)
    assert loaded(own).approvers == ("owner",)
    assert loaded(own.replace("@pi", "@plant")).nodered_url is None


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("FLOWHAND_APROVE_VIA", "FLOWHAND_APPROVE_VIA"),
        ("flowhand_approver", "FLOWHAND_APPROVERS"),
        ("FLOWHND_APPROVERS", "FLOWHAND_APPROVERS"),
        ("FLOWHAND_APPROVERS_FILE", "FLOWHAND_APPROVERS"),
        ("FLOWHAND_READ_DEVICE", "FLOWHAND_DEVICE_READ"),
        ("FLOWHAND_TURN_TIMEOUT", "FLOWHAND_TURN_TIMEOUT_SECONDS"),
        ("FLOWHAND_NODERED_USER", "FLOWHAND_NODERED_USERNAME"),
        ("FLOWHAND_MQT_URL_FILE", "FLOWHAND_MQTT_URL_FILE"),
        ("FLOWHAND_MCP_TOOLS_ENABLED", "MCP_TOOLS_ENABLED"),
        ("MEMORY_RETENTION_DAY", "MEMORY_RETENTION_DAYS"),
    ],
)
def test_a_near_miss_stops_the_start_and_suggests_the_setting(monkeypatch, name, meant):
    assert refusal(f"{name}=hunter2").startswith(f"{name.upper()} is no setting. Did you mean {meant}?")
    monkeypatch.setenv(name, "hunter2")
    assert f"Did you mean {meant}?" in refusal("")


def test_any_one_letter_lost_from_any_setting_is_noticed(monkeypatch):
    known, own = set(map(variable_name, Settings.model_fields)), Settings()
    chosen = random.Random(1)
    for name in sorted(known):
        at = chosen.randrange(len(name))
        with pytest.raises(SetupError, match="Did you mean"):
            refuse_misspelt({name[:at] + name[at + 1 :]: "1"}, own)


def test_the_variables_of_kubernetes_node_red_and_other_programs_pass():
    link = "tcp://127.0.0.1:8780"
    lines = [f"FLOWHAND{service}_PORT={link}" for service in ("", "_HTTP", "_METRICS", "_REDIS")]
    for service in ("", "_HTTP", "_METRICS", "_MODEL", "_NODERED"):
        endings = (
            "SERVICE_HOST",
            "SERVICE_PORT",
            "SERVICE_PORT_HTTP",
            "PORT_80_TCP_ADDR",
            "PORT_80_TCP_PORT",
        )
        lines += [f"FLOWHAND{service}_{ending}=80" for ending in endings]
    others = ("OPENAI_API_KEY_2", "AZURE_OPENAI_API_KEY", "MCP_SERVER_PORT", "FLOWHAND_KIOSK_KEY")
    shipped_files = [shipped.DEPLOY.parent / "compose.yaml", *shipped.DEPLOY.rglob("*.*")]
    text = " ".join(path.read_text("utf-8") for path in shipped_files if path.suffix != ".pyc")
    known = tuple(map(variable_name, Settings.model_fields))
    used = {name for name in re.findall(r"FLOWHAND_\w+", text) if name.removesuffix("_FILE") not in known}
    assert "FLOWHAND_GATEWAY_URL" in used
    assert loaded("\n".join([*lines, *(f"{name}=1" for name in (*others, *used))])) == loaded("")


def test_a_variable_that_a_profile_names_may_resemble_a_setting():
    Path("profiles.json").write_text('{"default": {"apiKeyEnv": "FLOWHAND_OPENAI_API_KEY"}}')
    assert loaded("FLOWHAND_PROFILES_FILE=profiles.json\nFLOWHAND_OPENAI_API_KEY=key").has_model


@pytest.mark.parametrize("name", ["APPROVERS", "SHARED_USERS", "MCP_ALLOW", "APPROVE_VIA", "DEVICE_WRITE"])
@pytest.mark.parametrize("written", ["ann;ben", "ann，ben", "ann、ben"])
def test_a_list_with_another_separator_is_refused(name, written):
    assert "with commas" in refusal(f"FLOWHAND_{name}={written}")


def test_users_are_listed_in_no_doubt():
    assert all("with commas" in refusal(f"FLOWHAND_APPROVERS=ann{mark}ben") for mark in " |")
    assert "no wildcard" in refusal("FLOWHAND_APPROVERS=*")
    assert loaded("FLOWHAND_APPROVERS=Ann Smith,").approvers == ("Ann Smith",)
    assert loaded('FLOWHAND_SHARED_USERS=["dashboard", "kiosk"]').shared_users == ("dashboard", "kiosk")


def test_the_manual_lists_every_setting_and_no_other():
    manual = (shipped.DEPLOY.parent / "docs/reference/configuration.md").read_text("utf-8")
    first_cells = " ".join(re.findall(r"^\| (`[^|]+)\|", manual, re.M))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set(map(variable_name, Settings.model_fields))


@pytest.mark.parametrize("written", ["a/+/x, b/#", '["a/+/x", "b/#"]', "'a/+/x','b/#',"])
def test_topic_filters_may_be_quoted_or_a_json_list(monkeypatch, written):
    monkeypatch.setenv("FLOWHAND_DEVICE_READ", written)
    assert load_settings().device_read == ("a/+/x", "b/#")


@pytest.mark.parametrize("written", ["home/*", "home/#/x", "home+"])
def test_a_wrong_wildcard_is_named(monkeypatch, written):
    monkeypatch.setenv("FLOWHAND_DEVICE_WRITE", written)
    with pytest.raises(SetupError, match="is no MQTT topic filter"):
        load_settings()
