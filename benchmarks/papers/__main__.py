"""Repeat the two papers' experiments, and measure each literal rule against our default."""

from benchmarks.clips import parser
from benchmarks.papers import dai, han, identity, rules
from benchmarks.tables import publish

EXPERIMENTS = {"han": han, "identity": identity, "dai": dai, "rules": rules}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=EXPERIMENTS)
    given = arguments.parse_args()
    for name in given.only:
        for part, markdown in EXPERIMENTS[name].measure(given.shared, given.jobs).items():
            publish("docs/papers.md", part, markdown, given.write)


if __name__ == "__main__":
    main()
