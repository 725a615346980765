"""What hands make and draw to on a board."""
