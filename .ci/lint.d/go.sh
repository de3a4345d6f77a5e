# A copy, with the library where `testdriver new` puts it.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r executors/starters/go/. executors/go/library "$copy"
gofmt -d "$copy" tests/executors/projects examples/webassembly | (! grep .)
go -C "$copy" vet . testdriver/executor
go -C examples/webassembly vet .
