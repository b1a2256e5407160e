"""What can be evaluated or judge: endpoints, Inspect's providers, local models and baselines."""
