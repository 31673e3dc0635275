"""What the template notebooks say and save about a user's data."""
