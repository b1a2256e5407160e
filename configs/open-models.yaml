# The open models of docs/board.md. They need no key, and about 8 GB of downloads.
model:
  - local/HuggingFaceTB/SmolLM2-135M-Instruct
  - local/ibm-granite/granite-4.0-350m
  - model: local/HuggingFaceTB/SmolLM3-3B
    reasoning_effort: none
epochs: 1
