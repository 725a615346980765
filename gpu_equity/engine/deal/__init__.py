"""What each seat and board may hold, and what follows from that alone."""
