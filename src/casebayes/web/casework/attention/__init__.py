"""The pages on which people answer reasons for attention, and set the level of concern."""
