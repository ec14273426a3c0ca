"""What a chess player would write with python-chess and Click, for the same two jobs."""

import chess.pgn
import click


@click.group()
def main():
    pass


@main.command()
@click.argument("file", type=click.File())
def validate(file):
    plies = 0
    while game := chess.pgn.read_game(file):
        assert not game.errors
        plies += sum(1 for _ in game.mainline())
    click.echo(plies)


@main.command()
@click.argument("path")
@click.argument("san")
def move(path, san):
    with open(path, encoding="utf-8") as file:
        game = chess.pgn.read_game(file)
    last = game.end()
    board = last.board()
    last.add_variation(board.push_san(san))
    with open(path, "w", encoding="utf-8") as file:
        print(game, file=file)
    click.echo(board)


if __name__ == "__main__":
    main()
