"""Games by mail: written for any mail program, and read from whatever comes back."""
