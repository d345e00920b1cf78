"""The multi-user web app. It holds no mathematics: every figure comes from the library."""
