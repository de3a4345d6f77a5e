# The frameworks that the adapters are tested against. Maven, Go and Cargo come with the machine.
npm install --silent --no-audit --no-fund --prefix "$TOOLS/jest29" jest@29
npm install --silent --no-audit --no-fund --prefix "$TOOLS/jest30" jest@30
# Without its dependencies, since the machine has a JDK.
if [ ! -x "$TOOLS/gradle/bin/gradle" ]; then
  micromamba create -q -y -p "$TOOLS/gradle" --override-channels -c conda-forge --no-deps gradle=9.3.1
fi
ln -sf "$TOOLS/gradle/bin/gradle" "$TOOLS/bin/gradle"
if [ ! -x "$TOOLS/dotnet/lib/dotnet/dotnet" ]; then
  micromamba create -q -y -p "$TOOLS/dotnet" --override-channels -c conda-forge dotnet-sdk=10
fi
