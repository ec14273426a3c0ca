- id: corr-validate
  name: validate PGX records
  description: Replays every staged game of Phalanx or Egalicon.
  entry: corr validate --
  language: python
  files: (?i)\.pgx$
