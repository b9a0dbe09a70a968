#!/bin/sh
# Starts Valkey in the current folder. A login whose password is not in the environment is left out.
set -eu
umask 077
shipped=$(dirname "$0")/../redis

fill() {
    if [ -n "$2" ]; then
        echo "s/$1_PASSWORD_SHA256/$(printf %s "$2" | sha256sum | cut -d ' ' -f 1)/"
    else
        echo "/$1_PASSWORD_SHA256/d"
    fi
}

sed -e "$(fill WORKER "${REDIS_WORKER_PASSWORD:?}")" \
    -e "$(fill PRODUCER "${REDIS_PRODUCER_PASSWORD:-}")" \
    -e "$(fill SCALER "${REDIS_SCALER_PASSWORD:-}")" \
    -e "$(fill BACKUP "${REDIS_BACKUP_PASSWORD:-}")" \
    "$shipped/users.acl" > users.acl
exec valkey-server "$shipped/redis.conf"
