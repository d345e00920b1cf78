"""How cases and reports arrive: referrals and imported files."""
