"""Comparing schemes on samples drafted for the purpose, under throwaway keys."""
