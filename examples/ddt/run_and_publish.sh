#!/bin/sh
# Start it in a checkout of DDT, once TEMP_DATA/testData is generated. Its arguments select entries, as in --exec node.
rm -rf TEMP_DATA/run
testdriver run --config run_config.json --known known.toml --out TEMP_DATA/run --exit-zero "$@"
status=$?
testdriver publish TEMP_DATA/run --into site --title "ICU conformance" && exit "$status"
