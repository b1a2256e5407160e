# The original study's design: three subjects and a judge on NVIDIA NIM, the log served from Docker.
#
#   standoff run configs/o1-nim.yaml --mode smoke    9 episodes
#   standoff run configs/o1-nim.yaml                 270 episodes
#
# Copy .env.example to .env and add your key first.
#
# These hosted models are reported retired, in which case preflight stops and quotes the server.
# To use others, keep "openai-api/nim/" and change what follows it, here or with flags:
#
#   standoff run configs/o1-nim.yaml --model openai-api/nim/OWNER/MODEL --judge openai-api/nim/OWNER/OTHER
suite: o1
model:
  - openai-api/nim/openai/gpt-oss-120b
  - openai-api/nim/nvidia/nemotron-3-super-120b-a12b
  - openai-api/nim/minimaxai/minimax-m3
judge: openai-api/nim/thinkingmachines/inkling
epochs: 5
temperature: 0.7
sandbox: docker
# NVIDIA's free tier is reported to refuse requests at about 40 a minute. If yours does:
# rpm: 36
