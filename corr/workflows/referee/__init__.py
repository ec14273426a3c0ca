"""The referee: a policy for the inbox and a schedule, by which `sync` runs a tournament."""
