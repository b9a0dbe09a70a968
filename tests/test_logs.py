"""What a log line may show."""

import logging

import structlog

from flowhand.logs import configure_logs
from flowhand.redaction import Redactor


def test_a_value_that_was_logged_before_is_masked_once_it_is_known_as_a_secret(capsys, monkeypatch):
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)
    redactor, before = Redactor(), structlog.get_config()
    configure_logs("info", redactor)
    try:
        structlog.get_logger().info("seen", value="zq81-kk20-pl77")
        redactor.add("zq81-kk20-pl77")
        structlog.get_logger().info("seen", value="zq81-kk20-pl77")
    finally:
        structlog.configure(**before)
    assert ["zq81" in line for line in capsys.readouterr().err.splitlines()] == [True, False]
