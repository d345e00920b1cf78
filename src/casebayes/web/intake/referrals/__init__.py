"""The queue of referrals, and of reports that match no case. Nothing in it is scored."""
