"""Send and fetch messages: SMTP, sendmail, IMAP and local mailboxes."""
