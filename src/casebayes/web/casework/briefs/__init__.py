"""One-page briefs for partners, and the record of who was given them."""
