"""Files on reports and notes. They live in the database, so backup and erasure cover them."""
