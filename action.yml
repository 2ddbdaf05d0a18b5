name: Refusal Lab gate
description: Stop a release whose refusals are worse than the baseline's, and say why in the job summary.

inputs:
  files:
    description: Verdict or response files, one to a line, each as PATH or NAME=PATH.
    required: true
  baseline:
    description: The policy to compare against, unless refusal-lab.toml names it.
    default: ""
  options:
    description: How to read and compare the files, such as --candidate new --cluster template.
    default: ""
  rules:
    description: What a build must meet, such as --max-under-refusal 0.15. It overrides refusal-lab.toml.
    default: ""
  python-version:
    description: The Python that Refusal Lab is installed for.
    default: "3.12"

outputs:
  status:
    description: One of pass, fail, cannot tell and error. The step fails on any but the first.
    value: ${{ steps.gate.outputs.status }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - name: Install Refusal Lab
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/refusal-lab"
        "$RUNNER_TEMP/refusal-lab/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: gate
      name: Gate
      shell: bash
      # Through the environment, so that no input is ever read as shell.
      env:
        GATE_FILES: ${{ inputs.files }}
        GATE_BASELINE: ${{ inputs.baseline }}
        GATE_OPTIONS: ${{ inputs.options }}
        GATE_RULES: ${{ inputs.rules }}
      run: |
        "$RUNNER_TEMP/refusal-lab/bin/python" "$GITHUB_ACTION_PATH/.github/gate.py"
