#!/bin/sh
# Starts Node-RED in ./flowhand, since the image has flows of its own in the current folder.
set -eu
umask 077
shipped=$(dirname "$0")/../node-red
export FLOWHAND_NODES_DIR="$shipped"

mkdir -p flowhand
cd flowhand
cat "$shipped/settings.js" > settings.js
# Only the first start adds the chat flow. It reads its broker and login from the environment.
if [ ! -e flows.json ]; then
    echo '{"f10a11d000000002": {"user": "${FLOWHAND_BROKER_USER}", "password": "${FLOWHAND_BROKER_PASSWORD}"}}' > flows_cred.json
    sed -e 's/"broker": "127.0.0.1"/"broker": "${FLOWHAND_BROKER_HOST}"/' \
        -e 's/"port": "1883"/"port": "${FLOWHAND_BROKER_PORT}"/' "$shipped/chat.json" > flows.json
fi
exec node-red --userDir "$PWD" --settings "$PWD/settings.js"
