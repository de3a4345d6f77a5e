# A Windows Python with our dependencies, and a Wine prefix to run it in. tests/support/wine.py uses both.
folder="$TOOLS/windows"
if [ ! -f "$folder/python/python.exe" ]; then
  micromamba create -q -y -p "$folder/python" --platform win-64 --override-channels -c conda-forge python=3.11
fi

# Outcomes are compared with those on Linux, so both need the same locale data.
babel="Babel==$(python3 -c 'import babel; print(babel.__version__)')"
wanted="$babel $(cat pyproject.toml .ci/setup.d/windows.sh | sha256sum)"
if [ "$wanted" != "$(cat "$folder/installed" 2>/dev/null)" ]; then
  pip install -q --upgrade --target "$folder/uv" 'uv>=0.13'
  # Later wheels of rpds-py need bcryptprimitives.dll, which Wine 8 lacks.
  "$folder/uv/bin/uv" pip install -q --python-version 3.11 --python-platform x86_64-pc-windows-msvc \
    --only-binary :all: --target "$folder/python/Lib/site-packages" \
    -r pyproject.toml "$babel" psutil pytest pytest-timeout 'rpds-py<0.19'
  for command in pytest testdriver; do
    printf '@python -m %s %%*\r\n' "$command" >"$folder/python/Scripts/$command.cmd"
  done
  echo "$wanted" >"$folder/installed"
fi

if [ ! -f "$folder/prefix/made" ]; then
  export WINEPREFIX="$folder/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  wine winecfg -v win10 >"$folder/wine.log" 2>&1
  wineserver --wait
  touch "$folder/prefix/made"
fi
