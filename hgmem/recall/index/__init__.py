"""What is stored for each message, and the index of one user."""
