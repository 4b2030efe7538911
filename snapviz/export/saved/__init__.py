"""Saved runs. A released format is frozen in a module of its own, and older ones are migrated."""
