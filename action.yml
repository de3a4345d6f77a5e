name: testdriver
description: Installs testdriver, runs the project's tests, and keeps the record with its report as an artifact.
inputs:
  arguments:
    description: More arguments for `testdriver run`. They are split at spaces, and no shell reads them.
    default: ""
  name:
    description: The artifact's name. Each job of a workflow needs its own.
    default: testdriver
  working-directory:
    description: The folder with testdriver.toml.
    default: .
  run:
    description: With `false`, it only installs the `testdriver` command.
    default: "true"
runs:
  using: composite
  steps:
    # The job's own Python stays as it is, since it may be under test.
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install testdriver
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        home="$RUNNER_TEMP/testdriver"
        lib="$(cd "$(dirname "$PYTHON")/../lib" && pwd)"
        if [ -e "$lib/libpython3.so" ]; then
          # In a container job this Python is not where it was built, and does not find its library. The path goes into
          # our copy of the program, since LD_LIBRARY_PATH would also reach the programs under test.
          LD_LIBRARY_PATH="$lib" "$PYTHON" -m venv --copies "$home/venv"
          LD_LIBRARY_PATH="$lib" "$home/venv/bin/python" -m pip install --quiet patchelf
          "$home/venv/bin/patchelf" --set-rpath "$lib" "$home/venv/bin/"python*
        else
          "$PYTHON" -m venv "$home/venv"
        fi
        "$home/venv/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        mkdir -p "$home/bin"
        ln -sf "$home/venv/bin/testdriver" "$home/bin"
        echo "$home/bin" >> "$GITHUB_PATH"
    - name: Run the tests
      if: inputs.run == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        RECORD: ${{ runner.temp }}/testdriver/runs/${{ inputs.name }}
      run: |
        read -r -a words <<< "${ARGUMENTS//$'\n'/ }"
        testdriver run --out "$RECORD" --html "$RECORD/report.html" "${words[@]}"
    - if: always() && inputs.run == 'true'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ runner.temp }}/testdriver/runs/${{ inputs.name }}
