# A copy, with the library where `testdriver new` puts it.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r executors/starters/go/. executors/go/library "$copy"
cp -r executors/hosts/go "$copy/host"
gofmt -d "$copy" tests/executors/projects | (! grep .)
go -C "$copy" work init . host library
go -C "$copy" vet . testdriver/executor testdriver/host
