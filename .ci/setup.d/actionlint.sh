# The tests check the manual's GitHub workflows with it.
if [ ! -x "$TOOLS/actionlint/bin/actionlint" ]; then
  micromamba create -q -y -p "$TOOLS/actionlint" --override-channels -c conda-forge actionlint
fi
