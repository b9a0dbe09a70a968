#!/bin/sh
# Starts Mosquitto in the current folder, with the logins in the environment.
set -euf
umask 077
shipped=$(dirname "$0")/../mosquitto

printf 'flowhand:%s\nowner:%s\n' "${MQTT_WORKER_PASSWORD:?}" "${MQTT_OWNER_PASSWORD:?}" > passwords
# The login of the broker node Devices in Node-RED.
[ -z "${MQTT_FLOWS_PASSWORD:-}" ] || printf 'flowhand-flows:%s\n' "$MQTT_FLOWS_PASSWORD" >> passwords
devices=$(printf %s "${MQTT_DEVICES:-}" | tr , ' ')
for login in $(printf %s "${MQTT_USERS:-}" | tr , ' ') $devices; do
    case ${login%%:*} in
        '' | "$login" | "${login%:}" | *[/+#]* | flowhand*)
            echo 'MQTT_USERS must be name:password pairs, as must MQTT_DEVICES.' \
                'No name may hold / + # or start with flowhand.' >&2
            exit 1 ;;
    esac
    printf '%s\n' "$login" >> passwords
done
mosquitto_passwd -U passwords

# Mosquitto wants this file to be its own, which a mounted one is not.
cat "$shipped/flowhand.acl" > flowhand.acl

# The workers get the devices' topics that their own settings name, and no others.
allow() {
    printf '%s\n' "$2" | tr -d "[]\"'" | tr , '\n' | sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d' -e "s/^/topic $1 /"
}
if [ -n "${FLOWHAND_DEVICE_READ:-}${FLOWHAND_DEVICE_WRITE:-}" ]; then
    printf '\nuser flowhand\n'
    allow read "${FLOWHAND_DEVICE_READ:-}"
    allow read "${FLOWHAND_DEVICE_DISCOVERY:-homeassistant/+/+/config,homeassistant/+/+/+/config,+/bridge/devices,+/+/bridge/devices}"
    allow write "${FLOWHAND_DEVICE_WRITE:-}"
fi >> flowhand.acl
for login in flowhand-flows $devices; do
    printf '\nuser %s\ntopic readwrite #\ntopic deny flowhand/#\n' "${login%%:*}"
done >> flowhand.acl

# The workers are in other containers. Their port is not published.
sed 's/^listener 1884 .*/listener 1884/' "$shipped/mosquitto.conf" "$shipped/listeners.conf" > mosquitto.conf
exec mosquitto -c mosquitto.conf
