"""Executing notebooks: the whole compendium, or a template on a user's file."""
