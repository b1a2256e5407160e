"""Tests a gate: makes faulty agents or logs, and says which of them it would let through."""
