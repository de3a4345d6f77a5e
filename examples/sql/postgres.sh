#!/bin/sh
# Runs a new PostgreSQL on the loopback port $1, until it is stopped. Its only user is `tests`, who is no superuser.
set -eu
for folder in /usr/lib/postgresql/*/bin; do PATH=$folder:$PATH; done

# PostgreSQL refuses to run as root.
if [ "$(id -u)" = 0 ]; then
  exec setpriv --reuid=nobody --regid=nogroup --clear-groups sh -s "$1" <"$0"
fi

data=$(mktemp -d)
trap 'kill -QUIT "${server:-}" 2>/dev/null; wait; rm -rf "$data"' EXIT
trap exit TERM INT
cd "$data"
initdb --no-sync --no-locale --encoding=UTF8 --username=postgres --auth=reject . >/dev/null
printf 'CREATE USER tests\nCREATE DATABASE tests OWNER tests\n' | postgres --single -F -D . postgres >/dev/null
echo 'host tests tests 127.0.0.1/32 trust' >pg_hba.conf
postgres -F -D . -h 127.0.0.1 -p "$1" -k '' </dev/null &
server=$!
wait
