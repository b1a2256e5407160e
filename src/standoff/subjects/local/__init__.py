"""`local/...`: a model run in this process by llama.cpp, with no key and no PyTorch."""
