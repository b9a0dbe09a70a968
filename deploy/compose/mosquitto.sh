#!/bin/sh
# Starts Mosquitto in the current folder, with the logins in the environment.
set -euf
umask 077
shipped=$(dirname "$0")/../mosquitto

printf 'flowhand:%s\nowner:%s\n' "${MQTT_WORKER_PASSWORD:?}" "${MQTT_OWNER_PASSWORD:?}" > passwords
for login in $(printf %s "${MQTT_USERS:-}" | tr , ' '); do
    case ${login%%:*} in
        '' | "$login" | "${login%:}" | *[/+#]* | flowhand*)
            echo 'MQTT_USERS must be name:password pairs. No name may hold / + # or start with flowhand.' >&2
            exit 1 ;;
    esac
    printf '%s\n' "$login" >> passwords
done
mosquitto_passwd -U passwords

# Mosquitto wants this file to be its own, which a mounted one is not.
cat "$shipped/flowhand.acl" > flowhand.acl
# The workers are in other containers. Their port is not published.
sed 's/^listener 1884 .*/listener 1884/' "$shipped/mosquitto.conf" "$shipped/listeners.conf" > mosquitto.conf
exec mosquitto -c mosquitto.conf
