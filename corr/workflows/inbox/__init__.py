"""The one path that incoming mail takes, for `receive`, `sync`, `next` and `collect` alike."""
