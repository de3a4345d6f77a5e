# The libraries of examples/site/libraries.
mkdir -p "$TOOLS/site"
cp examples/site/libraries/package.json "$TOOLS/site"
npm install --silent --no-audit --no-fund --prefix "$TOOLS/site"
