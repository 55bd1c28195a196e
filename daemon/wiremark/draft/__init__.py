"""Prompt in, watermarked text out."""
