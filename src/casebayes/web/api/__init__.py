"""The JSON API, and the tokens that open it."""
