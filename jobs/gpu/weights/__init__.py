"""Finds and reads a model's weights and its LoRAs."""
