#!/bin/sh
# A tour of corr through the real command, in a folder that is thrown away. Run by `make demo`.
set -eu
samples=$(cd "$(dirname "$0")" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
cp -R "$samples" samples
export CORR_HOME="$folder/settings"
unset CORR_PLAYER CORR_SMTP CORR_KEY

part() { printf '\n=== %s\n' "$1"; }
say() {
    printf '\n$ corr'
    for word; do
        case $word in *" "*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    printf '\n'
}
shown() { say "$@"; corr "$@" 2>&1; }
quiet() { say "$@"; corr "$@" >log 2>&1 || { cat log; exit 1; }; }
refused() { status=0; shown "$@" || status=$?; [ "$status" = 1 ]; }

part "Phalanx: Red runs for a goal"
quiet new phalanx.pgx phalanx --red Ann --blue Bob
shown move phalanx.pgx "R c4, R c5, R c6"
refused move phalanx.pgx "R f6"
for turn in "R g6, R g5" "R c7, R c8, b2-d8" "g5-h6" "c2-e8, b3-f8, c3-f9" pass; do
    quiet move phalanx.pgx "$turn"
done
shown move phalanx.pgx "c4-g9, c5-h9"

part "Egalicon, from a small position: Red takes the last diamond"
quiet new egalicon.pgx egalicon --red Ann --blue Bob --setup ps4/6/2d3/6/2P3/DS4
for turn in b1-a1 a6-b6 c2-c3 "T b6-b5"; do
    quiet move egalicon.pgx "$turn"
done
shown move egalicon.pgx c3xc4

part "By mail: an honest answer, and a tampered one"
mkdir ann bob
quiet new ann/game.pgx phalanx --red "Ann <ann@example.org>" --blue "Bob <bob@example.org>"
quiet move ann/game.pgx "R c4, R d4, R e4"
quiet send ann/game.pgx -o to-bob.eml
quiet receive to-bob.eml --as Bob --into bob
quiet move bob/*.pgx "R g6, R f6, R f5, R e5"
quiet send bob/*.pgx -o to-ann.eml
sed 's/R e4/R d3/' bob/*.pgx >tampered.pgx
quiet send tampered.pgx -o tampered.eml
refused receive tampered.eml --as Ann --into ann
shown receive to-ann.eml --as Ann --into ann

part "The samples"
shown validate --strict samples/*.pgx samples/tournament
refused validate samples/broken/syntax.pgx

part "A tournament of computer players"
shown standings samples/tournament
