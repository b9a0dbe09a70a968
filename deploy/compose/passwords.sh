#!/bin/sh
# Adds the passwords that compose.yaml needs to ./.env. Those that are there already stay.
set -eu
touch .env
chmod 600 .env
for name in MQTT_WORKER_PASSWORD MQTT_OWNER_PASSWORD MQTT_FLOWS_PASSWORD REDIS_WORKER_PASSWORD \
    EDITOR_PASSWORD EDITOR_TOKEN HTTP_OWNER_TOKEN HTTP_SIDEBAR_TOKEN; do
    grep -q "$name *=" .env && continue
    [ -z "$(tail -c 1 .env)" ] || echo >> .env
    # In hexadecimal, a password needs no escaping in a URL.
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >> .env
done
echo 'The passwords are in .env. Log in to Node-RED as owner, with EDITOR_PASSWORD,'
echo 'and to the chat page with HTTP_OWNER_TOKEN.'
