"""Tokenizers and language models: fetching, exporting and running them."""
