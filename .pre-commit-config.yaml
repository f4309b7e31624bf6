# Together these are .ci/run. Set them up with: pre-commit install
default_install_hook_types: [pre-commit, pre-push]
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and shellcheck
        entry: scripts/lint.sh
        language: script
        pass_filenames: false
        stages: [pre-commit]
      - id: ci
        name: those and the tests
        entry: .ci/run
        language: script
        pass_filenames: false
        stages: [pre-push]
