# The libraries that examples/published/ runs on the public suites.
folder="$TOOLS/published"
npm install --silent --no-audit --no-fund --prefix "$folder" json-p3@2.3.1 marked@18.4.4 mustache@4.2.0
pip install -q --upgrade --target "$folder/python" markdown-it-py==4.4.0
if [ ! -x "$folder/bin/toml-test-decoder" ]; then
  GOBIN="$folder/bin" go install github.com/BurntSushi/toml/cmd/toml-test-decoder@v1.6.0
fi
