"""Play by mail: write messages for any mail program, and read the replies."""
