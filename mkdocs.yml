site_name: testdriver
site_dir: build/manual
theme: readthedocs
exclude_docs: |
  /reference/generate.py
  /reference/keys.toml
# Links to the examples lead out of docs/, so the tests check the links.
validation:
  nav:
    omitted_files: warn
  links:
    not_found: info
nav:
  - README.md
  - tutorial.md
  - Guides:
      - guides/test-a-library.md
      - guides/known-failures.md
      - guides/golden-files.md
      - guides/write-an-executor.md
      - guides/suite-and-site.md
      - guides/find-bugs.md
  - Reference:
      - reference/keys.md
      - reference/options.md
      - reference/cli.md
      - reference/tags.md
      - reference/scale.md
      - reference/operating-systems.md
      - reference/recipes.md
      - reference/published-suites.md
      - reference/reading-files.md
      - reference/golden-tests.md
      - reference/sequences.md
      - reference/suites.md
      - reference/importing.md
      - reference/libraries.md
      - reference/compiled-libraries.md
      - reference/programs.md
      - reference/services.md
      - reference/browser.md
      - reference/versions.md
      - reference/protocol.md
      - reference/executor-tools.md
      - reference/executors.md
      - reference/triage.md
      - reference/explore.md
      - reference/reports.md
      - reference/site.md
      - reference/record.md
      - reference/batch.md
      - reference/github.md
      - reference/plugins.md
  - Whole systems:
      - systems/scenarios.md
      - systems/faults.md
      - systems/network.md
      - systems/monitors.md
      - systems/adapters.md
  - Coming from:
      - coming-from/ddt.md
      - coming-from/chorus.md
  - performance.md
  - architecture.md
