"""What is known of some rows, as one value: how it grows, merges and is saved."""
