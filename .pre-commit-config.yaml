repos:
  - repo: local
    hooks:
      - id: lint
        name: make lint
        entry: make lint
        language: system
        pass_filenames: false
        types_or: [python, toml]
      - id: test-quick
        name: make test-quick
        entry: make test-quick
        language: system
        pass_filenames: false
        always_run: true
        stages: [pre-push]
